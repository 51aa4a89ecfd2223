package syntax

import (
	"strings"
	"unicode"
)

// maxDepth bounds recursion. Deeper brackets are read as plain tokens.
const maxDepth = 100

// Parse reads src. Brackets that do not match are closed where they can be.
func Parse(src string, dialect Dialect) Code {
	l := &lexer{src: src, dialect: dialect, line: 1, unclosed: map[byte]int{}}
	code := l.group(0)
	if dialect == Python {
		code, _ = suite(src, code, 0, 0)
		return code
	}
	dialect.mark(code, true)
	return code
}

func (l *lexer) group(depth int) Code {
	var code Code
	for {
		n, ok := l.next()
		if !ok || depth > 0 && n.Is(")", "]", "}") {
			return code
		}
		if n.Is("(", "[", "{") && depth < maxDepth {
			n.Kind, n.Kids = List, l.group(depth+1)
			n.End = l.pos
		}
		code = append(code, n)
	}
}

// mark tells blocks from literals, and finds where statements start.
func (d Dialect) mark(code Code, inBlock bool) {
	start := 0
	for i := range code {
		if inBlock && (i == 0 || d.startsStatement(code[start:i], code[i])) {
			code[i].Leads, start = true, i
		}
		if code[i].Opens("{") && d.isBlock(code[start:i], code[i], inBlock) {
			code[i].Kind = Block
		}
		d.mark(code[i].Kids, code[i].Kind == Block)
	}
}

func (d Dialect) startsStatement(sofar Code, n Node) bool {
	prev := sofar.Last()
	if prev.Is(";") {
		// Go's headers have semicolons of their own.
		return d != Go || !sofar[0].Is("if", "else", "for", "switch") || sofar.At(len(sofar)-2).Kind == Block
	}
	if prev.Kind == Block && n.Kind == Word && !n.Is("as") {
		return true
	}
	complete := prev.Kind != Punct || prev.Is("++", "--", ":")
	switch d {
	case Rust:
		return prev.Kind == Block && n.Is("#") || len(sofar) == 3 && sofar[0].Is("#") && sofar[1].Is("!")
	case JavaScript:
		header := len(sofar) == 2 && sofar[0].Is("if", "for", "while")
		return n.startsLine && complete && !header && !n.Opens("{") && (n.Kind != Punct || n.Is("@", "++", "--"))
	default:
		return n.startsLine && (complete || d == Lines) && !n.Is(".")
	}
}

// isBlock judges braces by what precedes them in their statement.
func (d Dialect) isBlock(before Code, braces Node, inBlock bool) bool {
	prev := before.Last()
	switch {
	case len(before) == 0:
		return inBlock
	case prev.Opens("("), prev.Is("=>"):
		return true
	case d == Go:
		return braces.Spaced && prev.Kind != Punct || prev.Is("++", "--", ";")
	case d == Rust:
		namesType := prev.Kind == Word && unicode.IsUpper(rune(prev.Text[0]))
		return !namesType || !braces.Kids.At(1).Is(":", ",") && len(braces.Kids) > 1 || before[max(0, len(before)-16):].Index("->") >= 0
	default:
		return prev.Is(">") || prev.Kind != Punct && !prev.Is("return", "const", "let", "var", "import", "export", "default", "type")
	}
}

// suite gathers Python's statements of one indentation, and returns what follows them.
func suite(src string, code Code, indent, depth int) (block, rest Code) {
	leads := true
	for len(code) > 0 {
		n := code[0]
		if n.startsLine && len(block) > 0 {
			column := n.Start - strings.LastIndexByte(src[:n.Start], '\n') - 1
			if column < indent {
				break
			}
			if column > indent && block.Last().Is(":") && depth < maxDepth {
				body := Node{Kind: Block, Text: "{", Start: n.Start, Line: n.Line}
				body.Kids, code = suite(src, code, column, depth+1)
				body.End = body.Kids.Last().End
				block = append(block, body)
				continue
			}
			leads = true
		}
		n.Leads, leads = leads, n.Is(";")
		block, code = append(block, n), code[1:]
	}
	return block, code
}
