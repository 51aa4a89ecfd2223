package finding

import (
	"strings"
	"unicode"
)

var (
	// What comes before a label, the label, and what closes it.
	labelPattern = lazyRegexp(`(?i)^((?::\w+:|[^\pL\pN./]|(?:severity|priority)[*]*:)*)([a-z]+)((?:[ -](?:severity|priority|risk)\b)?[\])*_` + "`" + `]*)`)
	// "(high)", "— High —" or "a high severity bug".
	lateLabel = lazyRegexp(`(?i)[*]*[(\[—–] ?[*]*(?:severity:? )?([a-z]+)(?: severity)?[*]*(?:[)\]][*.]*| [—–]|\.|$)|\ban? ([a-z]+)[ -]severity`)
)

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

// cutLateLabel reads a severity that is further on, and cuts it off if it ends s.
func (h *headline) cutLateLabel(s string) string {
	for _, m := range lateLabel().FindAllStringSubmatch(s, 8) {
		if severity, ok := ParseSeverity(m[1] + m[2]); ok {
			h.Severity = severity
			return strings.TrimSuffix(s, m[0])
		}
	}
	return s
}
