package finding

import (
	"cmp"
	"strings"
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
	// The end of bold text whose start was cut off.
	danglingBold = lazyRegexp(`(^|[^/\s])\*\*([\s:]|$)`)
	placeIntro   = lazyRegexp(`(?i)^[*]*(?:in|at|file|location)[*:]* `)
	leadingLine  = lazyRegexp(`(?i)^[*(` + "`" + `]*(?:lines? +|L)(\d{1,9})(?:[-–]L?\d+)?\b[*)` + "`" + `]*`)
	lineMention  = lazyRegexp(`(?i)\blines? (\d{1,9})\b`)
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
		rest = h.cutLateLabel(rest)
	}
	if h.Summary = tidy(rest); groupFiller().MatchString(h.Summary) {
		h.Summary, h.loose = "", false
	}
	return h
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
	switch marks := strings.Count(s, "**"); {
	case marks == 2 && strings.HasPrefix(s, "**"):
		s = strings.ReplaceAll(s, "**", "")
	case marks == 1:
		s = danglingBold().ReplaceAllString(s, "$1$2")
	}
	return strings.TrimSpace(s)
}

func startsWith(s string, is func(rune) bool) bool {
	return strings.IndexFunc(s[:min(len(s), 4)], is) == 0
}

// labelled reports whether the line has a severity that is surely meant as one.
func (h headline) labelled() bool { return h.Severity != 0 && !h.loose }

// standsAlone reports whether the line opens the way that only a finding does.
func (h headline) standsAlone() bool { return h.labelled() || h.placeLeads && h.Line > 0 }
