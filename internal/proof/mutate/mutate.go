// Package mutate breaks new code on purpose, in small ways that are likely to build and
// to change a result.
package mutate

import (
	"cmp"
	"slices"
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
	What     string
	Function Function
	// Restores is set if it gives its function the old body. It comes before the function's other mutants.
	Restores bool

	src, text  string
	start, end int
	// turn is how many mutants of its line come before it.
	turn int
}

// Function identifies the outermost function around a mutant, if there is one.
type Function struct {
	Path, Name string
	Line       int
}

// Content is the broken file.
func (m Mutant) Content() string { return m.src[:m.start] + m.text + m.src[m.end:] }

// Mutants lists the mutants of the lines that are new. Those in functions that the
// tests name come first, and every line has its turn before any has a second.
func Mutants(files []File, named func(function string) bool) []Mutant {
	var all []Mutant
	for _, f := range files {
		m := mutator{File: f, fresh: newLines(f.Before, f.After), turns: map[int]int{}}
		m.old = functions(syntax.Parse(f.Before, f.Dialect), map[string][]syntax.Code{})
		m.block(f.Code, false)
		all = append(all, m.found...)
	}
	rank := func(m Mutant) int {
		if named(m.Function.Name) {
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
	old   map[string][]syntax.Code
	found []Mutant
	// function is the one whose statement is being read.
	function Function
}

// maxTurns bounds the mutants of one line.
const maxTurns = 6

// replace adds a mutant in which text stands for code.
func (m *mutator) replace(code syntax.Code, text, what string) {
	if line := code[0].Line; m.fresh[line] && m.turns[line] < maxTurns {
		m.found = append(m.found, Mutant{
			Path: m.Path, Line: line, What: what, src: m.After, text: text,
			start: code[0].Start, end: code.Last().End, Function: m.function, turn: m.turns[line],
		})
		m.turns[line]++
	}
}

func (m *mutator) text(code syntax.Code) string { return m.After[code[0].Start:code.Last().End] }

func (m *mutator) block(code syntax.Code, inFunction bool) {
	outer := m.function
	for _, statement := range code.Statements() {
		// Breaking these would take a name away, which any test that uses it notices.
		if statement[0].Is("import", "from", "use", "package", "type", "interface", "__all__") || statement.Index("require", "from") >= 0 && !inFunction {
			continue
		}
		name, defines := functionName(statement)
		if signature := signatureOf(statement); signature != "" && !inFunction {
			m.function = Function{m.Path, name, statement[0].Line}
			m.restore(statement, m.old[signature])
		}
		if defines {
			m.emptyFunction(statement)
		} else if inFunction {
			m.statement(statement)
		}
		m.expression(statement, inFunction || defines)
		m.function = outer
	}
}

// restore adds the mutant in which a function has its old body, if just one had its signature.
func (m *mutator) restore(definition syntax.Code, old []syntax.Code) {
	if len(old) == 1 && old[0].String() != definition.String() {
		m.found = append(m.found, Mutant{
			Path: m.Path, Line: definition[0].Line, What: "`" + m.function.Name + "` as it was", Function: m.function, Restores: true,
			src: m.After, text: m.Before[old[0][0].Start:old[0].Last().End], start: definition[0].Start, end: definition.Last().End,
		})
	}
}

// functions adds to a map, by signature, the functions that lie in no other.
func functions(code syntax.Code, found map[string][]syntax.Code) map[string][]syntax.Code {
	for _, statement := range code.Statements() {
		if signature := signatureOf(statement); signature != "" {
			found[signature] = append(found[signature], statement)
		} else if statement.Last().Kind == syntax.Block {
			functions(statement.Last().Kids, found)
		}
	}
	return found
}

// signatureOf is empty for a statement that defines no function.
func signatureOf(statement syntax.Code) string {
	if _, defines := functionName(statement); defines {
		return statement[:len(statement)-1].String()
	}
	if arrow := statement.Index("=>"); arrow > 0 && statement[:arrow].Index("=") > 0 {
		return statement[:arrow].String()
	}
	return ""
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
	control := statement[0].Is("if", "else", "elif", "for", "while", "switch", "match", "catch", "except", "with", "class", "impl", "return") ||
		statement[0].Is("let") && statement.Index("=>", "function") < 0
	return statement.At(at - 1).Text, at > 0 && !control && statement.Last().Kind == syntax.Block && statement.Index("mod", "impl", "struct", "enum", "trait", "class") < 0
}
