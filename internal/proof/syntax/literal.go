package syntax

import (
	"strings"
	"unicode/utf8"
)

// literal reads a string, a character or a regular expression, if one starts here.
func (l *lexer) literal() (content string, end int, ok bool) {
	at := l.wordEnd(l.pos)
	prefix := l.src[l.pos:at]
	if at == len(l.src) || !l.isPrefix(prefix) {
		return "", 0, false
	}
	rest := l.src[at:]
	switch quote := rest[0]; {
	case l.dialect == Rust && strings.HasSuffix(prefix, "r"):
		hashes := rest[:len(rest)-len(strings.TrimLeft(rest, "#"))]
		if strings.HasPrefix(rest[len(hashes):], `"`) {
			return l.raw(at+len(hashes)+1, `"`+hashes)
		}
	case l.dialect == Rust && quote == '\'':
		if _, size := utf8.DecodeRuneInString(rest[1:]); strings.HasPrefix(rest, `'\`) || strings.HasPrefix(rest[1+size:], "'") {
			return l.escaped(at+1, "'", false)
		} // Otherwise it starts a lifetime.
	case l.dialect == Python && (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''")):
		return l.escaped(at+3, rest[:3], true)
	case quote == '"', quote == '\'':
		return l.escaped(at+1, rest[:1], l.dialect == Rust)
	case l.dialect == Go && quote == '`':
		return l.raw(at+1, "`")
	case l.dialect == JavaScript && quote == '`':
		end = l.templateEnd(at+1, 0)
		return unify(l.src[at+1 : end]), min(end+1, len(l.src)), true
	case l.dialect == JavaScript && quote == '/' && l.expectsOperand():
		return l.escaped(at+1, "/", false)
	}
	return "", 0, false
}

func (l *lexer) isPrefix(word string) bool {
	switch l.dialect {
	case Python:
		return len(word) <= 2 && strings.Trim(word, "rRbBfFuUtT") == ""
	case Rust:
		return len(word) <= 2 && strings.Trim(word, "rbc") == ""
	default:
		return word == ""
	}
}

func (l *lexer) expectsOperand() bool {
	return l.prev.Kind == Punct && !l.prev.Is(")", "]", "}", "<", "++", "--") || l.prev.Is("return", "typeof", "case")
}

func (l *lexer) raw(from int, closer string) (content string, end int, ok bool) {
	end = l.find(from, closer)
	return unify(l.src[from:end]), min(end+len(closer), len(l.src)), true
}

// escaped reads up to closer. A quote that is never closed, such as an apostrophe in
// JSX, starts no literal.
func (l *lexer) escaped(from int, closer string, multiline bool) (content string, end int, ok bool) {
	if from < l.unclosed[closer[0]] {
		return "", 0, false
	}
	inClass := false
	for end = from; end < len(l.src) && (multiline || l.src[end] != '\n'); end++ {
		switch c := l.src[end]; {
		case c == '\\':
			end++
		case closer == "/" && (c == '[' || c == ']'):
			inClass = c == '['
		case !inClass && strings.HasPrefix(l.src[end:], closer):
			return unify(l.src[from:end]), end + len(closer), true
		}
	}
	l.unclosed[closer[0]] = end
	return "", 0, false
}

// templateEnd is the offset of the backtick that closes a template literal.
func (l *lexer) templateEnd(i, depth int) int {
	for braces := 0; i < len(l.src); i++ {
		switch c := l.src[i]; {
		case c == '\\':
			i++
		case c == '`' && (braces == 0 || depth == maxDepth):
			return i
		case c == '`':
			i = l.templateEnd(i+1, depth+1)
		case c == '{' && (braces > 0 || l.src[i-1] == '$' && l.src[i-2] != '\\'):
			braces++
		case c == '}' && braces > 0:
			braces--
		}
	}
	return len(l.src)
}

// unify removes what a formatter or an editor changes in a string without changing its value.
func unify(content string) string {
	content = strings.ReplaceAll(content, "\r\n", "\n")
	return strings.ReplaceAll(strings.ReplaceAll(content, `\'`, "'"), `\"`, `"`)
}
