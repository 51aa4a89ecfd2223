package syntax

import (
	"slices"
	"strings"
)

// Dialect chooses the rules for comments, strings and statements.
type Dialect uint8

// The dialects. Lines is for any other language: each line is a statement.
const (
	Lines Dialect = iota
	Go
	JavaScript
	Python
	Rust
)

var operators = [...]string{
	"===", "!==", "...", "..=", "==", "!=", "<=", ">=", "&&", "||", "=>", "->", "::", ":=",
	"+=", "-=", "*=", "/=", "|=", "&=", "++", "--", "??", "?.", "..", "<-", "**",
}

type lexer struct {
	src     string
	dialect Dialect
	pos     int
	line    int
	prev    Node
	// unclosed holds, for each delimiter, the offset up to which it is known not to
	// be closed, so that no text is searched twice.
	unclosed map[byte]int
}

// next returns false at the end of the source.
func (l *lexer) next() (Node, bool) {
	from, line := l.pos, l.line
	l.skipSpace()
	if l.pos >= len(l.src) {
		return Node{}, false
	}
	n := Node{Start: l.pos, Line: l.line, Spaced: l.pos > from}
	n.startsLine = l.line > line && !strings.HasPrefix(strings.TrimLeft(l.src[from:], " \t"), `\`)
	n.Kind, n.Text, n.End = l.token()
	l.advance(n.End)
	l.prev = n
	return n, true
}

func (l *lexer) advance(to int) {
	l.line += strings.Count(l.src[l.pos:to], "\n")
	l.pos = to
}

func (l *lexer) skipSpace() {
	for l.pos < len(l.src) {
		rest := l.src[l.pos:]
		switch {
		case rest[0] <= ' ', l.dialect == Python && rest[0] == '\\':
			l.advance(l.pos + 1)
		case strings.HasPrefix(rest, "\ufeff"):
			l.advance(l.pos + len("\ufeff"))
		case l.dialect == Python && rest[0] == '#', l.dialect == Lines && strings.HasPrefix(rest, "# "),
			l.pos == 0 && strings.HasPrefix(rest, "#!/"), l.dialect != Python && strings.HasPrefix(rest, "//"):
			l.advance(l.find(l.pos, "\n"))
		case l.dialect != Python && strings.HasPrefix(rest, "/*"):
			l.advance(min(l.find(l.pos+2, "*/")+2, len(l.src)))
		default:
			return
		}
	}
}

// find is the offset of text at or after from, or the end of the source.
func (l *lexer) find(from int, text string) int {
	if i := strings.Index(l.src[from:], text); i >= 0 {
		return from + i
	}
	return len(l.src)
}

func (l *lexer) token() (kind Kind, text string, end int) {
	if text, end, ok := l.literal(); ok {
		return String, text, end
	}
	first := l.src[l.pos]
	end = l.wordEnd(l.pos)
	switch {
	case isDigit(first):
		if end+1 < len(l.src) && l.src[end] == '.' && isDigit(l.src[end+1]) {
			end = l.wordEnd(end + 1)
		}
		return Number, strings.ToLower(l.src[l.pos:end]), end
	case end > l.pos:
		return Word, l.src[l.pos:end], end
	}
	length := 1
	if i := slices.IndexFunc(operators[:], func(op string) bool {
		return op[0] == first && strings.HasPrefix(l.src[l.pos:], op)
	}); i >= 0 {
		length = len(operators[i])
	}
	return Punct, l.src[l.pos : l.pos+length], l.pos + length
}

func (l *lexer) wordEnd(i int) int {
	for ; i < len(l.src); i++ {
		c := l.src[i]
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && !isDigit(c) && c != '_' && c != '$' && c < 0x80 {
			break
		}
	}
	return i
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
