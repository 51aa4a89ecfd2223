package redact

import (
	"regexp"
	"strings"
	"sync"
)

// shape is a kind of token that can be told by its looks.
type shape struct {
	// A word is matched against the pattern only if it holds hint and is at least this long.
	hint   string
	length int
	// pattern matches the token, or has it as its one group.
	pattern func() *regexp.Regexp
}

const shortestToken = 20

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var shapes = sync.OnceValue(func() []shape {
	return []shape{
		{"sk-", 20, lazy(`\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{13,}|[A-Za-z0-9]{20,})`)}, // Anthropic, OpenAI
		{"gh", 24, lazy(`gh[pousr]_[A-Za-z0-9]{20,}`)},
		{"github_pat_", 31, lazy(`github_pat_\w{20,}`)},
		{"gl", 25, lazy(`\bgl(?:pat|ptt|dt|rt|cbt|oas|ft|soat|agent)-[\w-]{20,}(?:\.\w{2}\.\w{9})?`)}, // GitLab
		{"xox", 20, lazy(`xox[abeprs]-[\w-]{10,}`)},                                                   // Slack
		{"xapp-", 20, lazy(`xapp-\d-[\w-]{10,}`)},
		{"hooks.slack.com/", 40, lazy(`hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})`)},
		{"IA", 20, lazy(`\bA[KS]IA[A-Z0-9]{16}\b`)}, // AWS
		{"AIza", 39, lazy(`\bAIza[\w-]{35,}`)},      // Google
		{"ya29.", 25, lazy(`\bya29\.[\w.-]{19,}[\w-]`)},
		{"GOCSPX-", 27, lazy(`GOCSPX-[\w-]{20,}`)},
		{"k_", 20, lazy(`\b[sr]k_(?:live|test)_[A-Za-z0-9]{12,}`)}, // Stripe
		{"whsec_", 26, lazy(`whsec_[A-Za-z0-9]{20,}`)},
		{"npm_", 40, lazy(`npm_[A-Za-z0-9]{36,}`)},
		{":", 40, lazy(`(?:\b|bot)(\d{6,12}:[\w-]{34,35})(?:$|[^\w-])`)}, // Telegram
		{".", 59, lazy(`\b[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}`)},     // Discord
		{"/api/webhooks/", 60, lazy(`discord(?:app)?\.com/api/webhooks/\d+/([\w-]{30,})`)},
		{".eyJ", 30, lazy(`eyJ[\w-]{7,}\.eyJ[\w-]{7,}\.[\w-]*`)}, // JWT
	}
})

// findShapes looks for tokens in each word that is long enough to be one.
func (f *finder) findShapes() {
	s := f.text
	// Only every twentieth byte needs a look, since a token must cover one of them.
	for at := shortestToken - 1; at < len(s); at += shortestToken {
		if !isTokenByte(s[at]) {
			continue
		}
		start, end := skipBack(s, at, isTokenByte), skip(s, at, isTokenByte)
		if end-start >= shortestToken {
			f.findShapesIn(afterEscape(s, start), end)
		}
		at = end
	}
}

func (f *finder) findShapesIn(start, end int) {
	word := f.text[start:end]
	for _, shape := range shapes() {
		if len(word) < shape.length || !strings.Contains(word, shape.hint) {
			continue
		}
		for _, match := range shape.pattern().FindAllStringSubmatchIndex(word, -1) {
			token := match[len(match)-2:]
			f.add(start+token[0], start+token[1])
		}
	}
}

// afterEscape is where the word at start really begins, if its first bytes end an escape such as
// \n or %3D.
func afterEscape(s string, start int) int {
	switch {
	case start > 0 && s[start-1] == '\\' && strings.IndexByte("nrt", s[start]) >= 0:
		return start + 1
	case start > 0 && s[start-1] == '%' && isDigit(s[start]):
		return min(start+2, len(s))
	}
	return start
}

// skip is the index of the first byte from i on that is not in the class.
func skip(s string, i int, in func(byte) bool) int {
	for i < len(s) && in(s[i]) {
		i++
	}
	return i
}

// skipBack is the start of the run of bytes in the class that ends at i.
func skipBack(s string, i int, in func(byte) bool) int {
	for i > 0 && in(s[i-1]) {
		i--
	}
	return i
}

func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isLetter(c byte) bool    { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isBlank(c byte) bool     { return c == ' ' || c == '\t' }
func isQuote(c byte) bool     { return c == '"' || c == '\'' || c == '`' }
func isNameByte(c byte) bool  { return isLetter(c) || isDigit(c) || c == '_' || c == '-' }
func isTokenByte(c byte) bool { return isNameByte(c) || c == '.' || c == ':' || c == '/' }

// isBareByte reports whether c can be part of a value that has no quotes around it.
func isBareByte(c byte) bool { return c > ' ' && c != '\\' && !isQuote(c) }

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }
