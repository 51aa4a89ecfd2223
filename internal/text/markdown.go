package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	digits       = "0123456789"
	alphanumeric = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	punctuation  = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// Markdown is s as one line of inert inline Markdown, fit for a paragraph, a list item, a heading
// or a table cell. Code spans stay code. URLs, email addresses and mentions become code, since
// forges link them even when they are escaped. People read the raw text too, so a character is
// escaped only where it could act as markup.
func Markdown(s string) string {
	var out, code strings.Builder
	flushCode := func() {
		// In x`a@b.org`, a renderer would read the backtick as part of an email address.
		joined := out.Len() > 0 && !isOneOf(out.String()[out.Len()-1:], " (")
		out.WriteString(codeSpans(code.String(), joined && strings.Contains(code.String(), "@")))
		code.Reset()
	}
	for _, outer := range splitCodeSpans(Line(s, 0)) {
		for _, p := range splitAddresses(outer) {
			switch {
			case p.code:
				// Neighbouring spans become one, or their backticks would run together.
				code.WriteString(p.text)
			case p.text != "":
				flushCode()
				writeProse(&out, p.text)
			}
		}
	}
	flushCode()
	return out.String()
}

// splitAddresses marks as code each word of p that a renderer might turn into a link.
func splitAddresses(p piece) []piece {
	if p.code {
		return []piece{p}
	}
	var pieces []piece
	s, done := p.text, 0
	for start := 0; start < len(s); {
		end := start
		for end < len(s) && s[end] < utf8.RuneSelf && !isOneOf(s[end:], " ()[]<>\"'`|*") {
			end++
		}
		if word := strings.TrimRight(s[start:end], ".,;:!?"); isAddress(word) {
			pieces = append(pieces, piece{text: s[done:start]}, piece{text: word, code: true})
			done = start + len(word)
		}
		start = end + 1
	}
	return append(pieces, piece{text: s[done:]})
}

func isAddress(word string) bool {
	return strings.Contains(word, "://") ||
		strings.Contains(strings.ToLower(word), "www.") ||
		strings.Contains(strings.TrimRight(word, "@"), "@")
}

// writeProse appends s with its markup escaped. What comes before and after s is taken to be
// anything at all, because the caller may wrap the result in markup of its own.
func writeProse(out *strings.Builder, s string) {
	marker := -1
	if out.Len() == 0 {
		marker = blockMarker(s)
	}
	for i := 0; i < len(s); i++ {
		if n := plainBrackets(s, i); n > 0 {
			out.WriteString(s[i : i+n])
			i += n - 1
			continue
		}
		if i == marker || isMarkup(s[:i], s[i], s[i+1:]) {
			out.WriteByte('\\')
		}
		out.WriteByte(s[i])
	}
}

// blockMarker is the index of the byte that would open a heading, list, quote or rule if s
// began a line, or -1.
func blockMarker(s string) int {
	if s[0] == '>' || isOneOf(s, "#+-=:") && !isOneOf(strings.TrimLeft(s, s[:1]), alphanumeric) {
		return 0
	}
	rest := strings.TrimLeft(s, digits)
	if rest != s && isOneOf(rest, ".)") && (len(rest) == 1 || rest[1] == ' ') {
		return len(s) - len(rest)
	}
	return -1
}

// plainBrackets is the length of the "[word]" at s[i:], as in "items[0]", if it can be neither
// a link, a definition nor a task box. Otherwise it is 0.
func plainBrackets(s string, i int) int {
	if s[i] != '[' || i == 0 {
		return 0
	}
	rest, closed := strings.CutPrefix(strings.TrimLeft(s[i+1:], alphanumeric), "]")
	if !closed || isOneOf(rest, "([") {
		return 0
	}
	return len(s) - i - len(rest)
}

// isMarkup reports whether c could act as inline markup between before and after.
func isMarkup(before string, c byte, after string) bool {
	spaceBefore := strings.HasSuffix(before, " ")
	alone := spaceBefore && isOneOf(after, " ")
	switch c {
	case '`', '|', '[', ']':
		return true
	case '*':
		return !alone
	case '_':
		previous, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(after)
		return !alone && (!isWordRune(previous) || !isWordRune(next))
	case '~':
		// After a space it can only open a strikethrough, and every closer is escaped.
		return !spaceBefore || !isOneOf(after, " /"+digits)
	case '<':
		return !isOneOf(after, " =-"+digits)
	case '&':
		return isOneOf(strings.TrimLeft(after, alphanumeric+"#"), ";")
	case '\\':
		return after == "" || isOneOf(after, punctuation)
	case '#':
		// A heading drops the run of these that ends it.
		return after == "" && strings.HasSuffix(strings.TrimRight(before, "#"), " ")
	}
	return false
}

// isOneOf reports whether s starts with one of the bytes in set.
func isOneOf(s, set string) bool { return s != "" && strings.IndexByte(set, s[0]) >= 0 }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
