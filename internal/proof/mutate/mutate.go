// Package mutate breaks new code on purpose, in small ways that are likely to build and
// to change a result.
package mutate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"nightshift/internal/proof/syntax"
)

// File is a changed source file.
type File struct {
	Path, Before, After string
	Dialect             syntax.Dialect
	// Code is After without its tests.
	Code syntax.Code
}

// Mutant is one way to break a file.
type Mutant struct {
	Path string
	Line int
	// What says it to a person, as in "`<` made `>=`".
	What string

	src, text  string
	start, end int
	// function is the name of the function around it.
	function string
	// turn is how many mutants of its line come before it.
	turn int
}

// Content is the broken file.
func (m Mutant) Content() string { return m.src[:m.start] + m.text + m.src[m.end:] }

// Mutants lists the mutants of the lines that are new. Those in functions that the
// tests name come first, and every line has its turn before any has a second.
func Mutants(files []File, named func(function string) bool) []Mutant {
	var all []Mutant
	for _, f := range files {
		m := mutator{File: f, fresh: newLines(f.Before, f.After), turns: map[int]int{}}
		m.block(f.Code, "", false)
		all = append(all, m.found...)
	}
	rank := func(m Mutant) int {
		if named(m.function) {
			return 2 * m.turn
		}
		return 2*m.turn + 3
	}
	slices.SortStableFunc(all, func(a, b Mutant) int { return cmp.Compare(rank(a), rank(b)) })
	return all
}

// newLines numbers the lines of after that are added or edited in more than white space.
func newLines(before, after string) map[int]bool {
	lines := map[int]bool{}
	line, offset := 1, 0
	for _, edit := range udiff.Lines(before, after) {
		line += strings.Count(before[offset:edit.Start], "\n")
		old := map[string]bool{}
		for text := range strings.Lines(before[edit.Start:edit.End]) {
			old[strings.Join(strings.Fields(text), "")] = true
		}
		for text := range strings.Lines(edit.New) {
			lines[line] = !old[strings.Join(strings.Fields(text), "")]
			line++
		}
		offset = edit.End
	}
	return lines
}

type mutator struct {
	File
	fresh map[int]bool
	turns map[int]int
	found []Mutant
	// function is the one whose statement is being read.
	function string
}

// maxTurns bounds the mutants of one line.
const maxTurns = 6

// replace adds a mutant in which text stands for code.
func (m *mutator) replace(code syntax.Code, text, what string) {
	if line := code[0].Line; m.fresh[line] && m.turns[line] < maxTurns {
		m.found = append(m.found, Mutant{
			Path: m.Path, Line: line, What: what, src: m.After, text: text,
			start: code[0].Start, end: code.Last().End, function: m.function, turn: m.turns[line],
		})
		m.turns[line]++
	}
}

func (m *mutator) text(code syntax.Code) string { return m.After[code[0].Start:code.Last().End] }

func (m *mutator) block(code syntax.Code, function string, inFunction bool) {
	for _, statement := range code.Statements() {
		// Breaking these would take a name away, which any test that uses it notices.
		if statement[0].Is("import", "from", "use", "package", "type", "interface", "__all__") || statement.Index("require", "from") >= 0 && !inFunction {
			continue
		}
		m.function = function
		name, defines := functionName(statement)
		if name != "" && !inFunction {
			m.function = name
		}
		if defines {
			m.emptyFunction(statement)
		} else if inFunction {
			m.statement(statement)
		}
		m.expression(statement, inFunction || defines)
	}
}

// functionName is what a statement declares, and whether that has a function's body.
func functionName(statement syntax.Code) (name string, defines bool) {
	at := slices.IndexFunc(statement, func(n syntax.Node) bool { return n.Is("=") || n.Opens("(") })
	if statement[0].Is("func") && statement.At(1).Opens("(") {
		at = 3
	}
	if keyword := statement.Index("fn", "def", "function"); keyword >= 0 && statement.At(keyword+1).Kind == syntax.Word {
		at = keyword + 2
	}
	control := statement[0].Is("if", "else", "elif", "for", "while", "switch", "match", "catch", "except", "with", "class", "impl", "return", "let")
	return statement.At(at - 1).Text, at > 0 && !control && statement.Last().Kind == syntax.Block && statement.Index("mod", "impl", "struct", "enum", "trait", "class") < 0
}

func (m *mutator) expression(code syntax.Code, inFunction bool) {
	function := m.function
	for i, n := range code {
		m.function = function
		switch {
		case n.Kind == syntax.Block:
			m.block(n.Kids, function, inFunction || code.At(i-1).Is("=>") || code.At(i-1).Opens("(") && m.Dialect == syntax.JavaScript)
		case n.Opens("[") && code.At(i-1).Is("#"):
		case n.Kind == syntax.List:
			m.expression(n.Kids, inFunction)
		case n.Is("=>") && m.Dialect == syntax.JavaScript && i+1 < len(code) && code[i+1].Kind != syntax.Block:
			m.result(code[i+1 : min(len(code), i+200)].Split(",")[0])
		default:
			if text := m.opposite(code, i); text != "" {
				m.replace(code[i:i+1], text, "`"+brief(m.text(code[i:i+1]))+"` made `"+brief(text)+"`")
			}
		}
	}
}

func brief(text string) string {
	if len(text) > 30 || strings.Contains(text, "\n") {
		return "…"
	}
	return text
}

// opposite is a token that fits where this one stands, and means something else.
func (m *mutator) opposite(code syntax.Code, i int) string {
	n := code[i]
	switch n.Kind {
	case syntax.Number:
		if value, err := strconv.ParseInt(n.Text, 0, 32); err == nil && !code.At(i-1).Is(".") {
			return strconv.FormatInt(value+1, 10)
		}
		return ""
	case syntax.String:
		spelled := m.text(code[i : i+1])
		isKey := code.At(i+1).Is(":") && !code.At(i-1).Is("case", "==", "?")
		if at := strings.IndexAny(spelled, "\"'`"); at >= 0 && spelled[0] != '/' && !isKey && !n.Leads && (spelled[at] != '\'' || m.Dialect == syntax.Python || m.Dialect == syntax.JavaScript) {
			if strings.HasPrefix(spelled[at:], strings.Repeat(spelled[at:at+1], 3)) {
				at += 2
			}
			return spelled[:at+1] + "~" + spelled[at+1:]
		}
		return ""
	default:
		// Without spaces around them, some of these are signs, pointers or type arguments.
		if n.Is("<", ">", "+", "-", "*", "/", "%", "||") && (!n.Spaced || !code.At(i+1).Spaced || code.At(i-1).Kind == syntax.Punct) {
			return ""
		}
		pairs := strings.Fields("== != != == === !== !== === < >= >= < > <= <= > && || || && + - - + * + / * % * += -= -= += true false false true True False False True and or or and min max max min")
		for p := 0; p < len(pairs); p += 2 {
			if pairs[p] == n.Text && (!n.Is("min", "max") || code.At(i+1).Opens("(")) {
				return pairs[p+1]
			}
		}
		return ""
	}
}
