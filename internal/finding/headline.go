package finding

import (
	"cmp"
	"strings"
	"unicode"
)

// headline is the first line of a block, taken apart.
type headline struct {
	Finding // Severity is 0 without a label
	// loose is set if the label may be just the first word of a sentence.
	loose bool
	// placeLeads is set if the place came before the summary, not within it.
	placeLeads bool
}

const separators = " \t:;,.|·—–-→"

var (
	numbering = lazyRegexp(`(?i)^[*_]*(?:\[[ x]\] +|(?:finding|issue) #?\d+[.:)]?[*]* +|#?\d+[.:)][*]* +)`)
	// What comes before a label, the label, and what closes it.
	labelPattern = lazyRegexp(`(?i)^((?::\w+:|[^\pL\pN./]|(?:severity|priority)[*]*:)*)([a-z]+)((?:[ -](?:severity|priority|risk)\b)?[\])*_` + "`" + `]*)`)
	// A label in brackets at the end of a line.
	trailingLabel = lazyRegexp(`(?i)[*]*[(\[][*]*(?:severity:? )?([a-z]+)(?: severity)?[*]*[)\]][*.]*$`)
	placeIntro    = lazyRegexp(`(?i)^[*]*(?:in|at|file|location)[*:]* `)
	leadingLine   = lazyRegexp(`(?i)^[*(` + "`" + `]*(?:lines? +|L)(\d{1,9})(?:[-–]L?\d+)?\b[*)` + "`" + `]*`)
	lineMention   = lazyRegexp(`(?i)\blines? (\d{1,9})\b`)
	// What is left of "High severity issues (2)" or "Low: 0 findings".
	groupFiller = lazyRegexp(`(?i)^(?:[^\pL]|findings?|issues?|problems?|bugs?|items?|severity|priority|risk|found)*$`)
)

func readHeadline(line string) headline {
	var h headline
	rest := line[len(numbering().FindString(line)):]
	rest = h.cutLabel(rest)
	rest = h.cutPlace(rest)
	if h.Severity == 0 && h.placeLeads {
		var late headline
		if after := late.cutLabel(rest); !late.loose {
			h.Severity, rest = late.Severity, after
		}
	}
	if h.Severity == 0 {
		rest = h.cutTrailingLabel(rest)
	}
	if h.Summary = tidy(rest); groupFiller().MatchString(h.Summary) {
		h.Summary, h.loose = "", false
	}
	return h
}

// cutLabel reads a leading severity, and returns what follows it.
func (h *headline) cutLabel(s string) string {
	m := labelPattern().FindStringSubmatch(s)
	if m == nil {
		return s
	}
	before, word, closing, rest := m[1], m[2], m[3], s[len(m[0]):]
	severity, ok := ParseSeverity(word)
	if !ok {
		severity, ok = ParseSeverity(strings.TrimSuffix(word, "s")) // the heading "Warnings"
		ok = ok && groupFiller().MatchString(rest)
	}
	if !ok || runsOn(closing, rest) {
		h.Severity = emojiSeverity(before)
		if h.Severity != 0 {
			return strings.Replace(s, h.Severity.Emoji(), "", 1)
		}
		return s
	}
	h.Severity = severity
	next := strings.TrimLeft(rest, " ")
	ref, found := findReference(next)
	h.loose = closing == "" && word != strings.ToUpper(word) && emojiSeverity(before) == 0 &&
		startsWith(next, isAlphanumeric) && (!found || ref.start > 0)
	if h.loose && startsWith(word, unicode.IsUpper) && startsWith(next, unicode.IsLower) && !groupFiller().MatchString(next) {
		return s // "High memory use" needs its first word
	}
	return rest
}

// runsOn reports whether a word is only the start of one like "low-level" or "info.go".
func runsOn(closing, rest string) bool {
	if closing != "" && closing != "_" {
		return false
	}
	if rest != "" && strings.ContainsRune("-./'", rune(rest[0])) {
		rest = rest[1:]
	}
	return startsWith(rest, isAlphanumeric)
}

func emojiSeverity(s string) Severity {
	for severity := Low; severity <= High; severity++ {
		if strings.Contains(s, severity.Emoji()) {
			return severity
		}
	}
	return 0
}

func (h *headline) cutTrailingLabel(s string) string {
	if m := trailingLabel().FindStringSubmatch(s); m != nil {
		if severity, ok := ParseSeverity(m[1]); ok {
			h.Severity = severity
			return strings.TrimSuffix(s, m[0])
		}
	}
	return s
}

// cutPlace reads the file and the line, and returns s without them if they lead.
func (h *headline) cutPlace(s string) string {
	if m := leadingLine().FindStringSubmatch(strings.TrimLeft(s, separators)); m != nil {
		h.Line, h.placeLeads = number(m[1]), true
		if _, rest, _ := strings.Cut(s, m[0]); !strings.HasPrefix(rest, " of ") && !strings.HasPrefix(rest, " in ") {
			return rest
		}
	}
	bare := strings.TrimLeft(s, " :—–")
	bare = bare[len(placeIntro().FindString(bare)):]
	ref, found := findReference(bare)
	h.File, h.Line = ref.file, cmp.Or(ref.line, h.Line)
	if m := lineMention().FindStringSubmatch(s); m != nil && h.Line == 0 {
		h.Line = number(m[1])
	}
	if !found || !leads(bare, ref) {
		return s
	}
	h.placeLeads = true
	return strings.TrimLeft(bare[ref.end:], "*)]")
}

// tidy removes the punctuation and the emphasis that a cut leaves behind.
func tidy(s string) string {
	for {
		s = strings.TrimSpace(s)
		// A separator is followed by a space; the dashes of --force are not.
		rest := strings.TrimLeft(s, strings.TrimSpace(separators))
		if len(rest) == len(s) || rest != "" && rest[0] != ' ' && strings.ContainsAny(s[:1], "-.") {
			break
		}
		s = rest
	}
	if strings.HasPrefix(s, "**") {
		s = strings.Replace(s, "**", "", 2)
	} else if strings.Count(s, "**") == 1 && strings.Count(s, "`")%2 == 0 && !insideCode(s, "**") {
		s = strings.Replace(s, "**", "", 1)
	}
	return strings.TrimSpace(s)
}

func insideCode(s, mark string) bool {
	before, _, _ := strings.Cut(s, mark)
	return strings.Count(before, "`")%2 == 1
}

func startsWith(s string, is func(rune) bool) bool {
	return strings.IndexFunc(s[:min(len(s), 4)], is) == 0
}

// labelled reports whether the line has a severity that is surely meant as one.
func (h headline) labelled() bool { return h.Severity != 0 && !h.loose }

// standsAlone reports whether the line opens the way that only a finding does.
func (h headline) standsAlone() bool { return h.labelled() || h.placeLeads && h.Line > 0 }
