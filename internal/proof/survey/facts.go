package survey

import (
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

type factKind uint8

const (
	// setup is an assignment that no assertion reads, and need not be kept.
	setup factKind = iota
	input
	row
	assertion
)

// fact is one thing that a test does or expects.
type fact struct {
	kind factKind
	// code has no nested blocks or tables, which have facts of their own. whole has them.
	code, whole syntax.Code
	// label is the key that a row's table has in an object.
	label string
	// guards counts what can keep it from being reached: conditions and earlier exits.
	guards int
	// feeds are the assignments whose variables an assertion reads, as indexes of facts.
	feeds []int
}

// unit is a test or a helper on one side of the change.
type unit struct {
	lang.Unit
	file  *File
	facts []fact
	words map[string]int
	// bound are its local variables.
	bound wordSet
	// skips counts the calls that end a test without a verdict.
	skips int
	// pair is the same unit on the other side.
	pair *unit
	// gained are the facts, after the change, that the pair does not have.
	gained []fact
}

// helpers are the functions beside the tests that assert, and those that skip.
type helpers struct{ asserting, skipping wordSet }

func readUnit(f *File, u lang.Unit, known helpers) *unit {
	w := walker{unit: &unit{Unit: u, file: f, words: u.Body.Words(), bound: wordSet{}}, helpers: known, assigned: map[string]int{}}
	w.block(u.Body, place{})
	return w.unit
}

func (u *unit) asserts() bool {
	return slices.ContainsFunc(u.facts, func(f fact) bool { return f.kind == assertion })
}

type walker struct {
	*unit
	helpers
	// assigned holds each variable's latest assignment, counting facts from 1. shadowed
	// holds the earlier ones, which count again when a function ends.
	assigned   map[string]int
	shadowed   []binding
	assertions int
}

type binding struct {
	name string
	fact int
}

// place is where a statement stands.
type place struct {
	guards, depth int
	conditional   bool
}

// exits counts the statements that may leave the function, and those that may leave a loop.
type exits struct{ function, loop int }

func (w *walker) block(code syntax.Code, at place) (out exits) {
	start := w.assertions
	for _, statement := range code.Statements() {
		// A branch may end early once it has asserted what it is there for.
		excused := at.conditional && w.assertions > start
		here := place{at.guards + out.function + out.loop, at.depth, at.conditional}
		w.record(statement, here)
		inner := w.descend(statement, here)
		out.function, out.loop = out.function+inner.function, out.loop+inner.loop
		switch {
		case w.isSkip(statement):
			w.skips++
		case excused:
		case statement.Index("return") >= 0:
			out.function++
		case statement.Index("continue", "break") >= 0:
			out.loop++
		}
	}
	return out
}

func isControl(statement syntax.Code) bool {
	return statement[0].Kind == syntax.Block ||
		statement[0].Is("if", "elif", "else", "for", "while", "loop", "do", "try", "catch", "except", "finally", "with", "switch", "select", "match")
}

// descend walks the blocks within a statement.
func (w *walker) descend(statement syntax.Code, at place) (out exits) {
	inner := place{guards: at.guards, depth: at.depth + 1}
	if body := statement.Last(); isControl(statement) && body.Kind == syntax.Block {
		header := statement[:len(statement)-1]
		w.closures(header, inner)
		if inner.conditional = mayBypass(header); inner.conditional {
			inner.guards++
		}
		start := w.assertions
		out = w.block(body.Kids, inner)
		if header.At(0).Is("for", "while", "loop", "do", "switch") {
			out.loop = 0
		}
		if w.assertions > start && len(header) > 2 || w.assertions > start && header.Last().Opens("(") {
			w.recordHeader(statement, at)
		}
		return out
	}
	// A function that is only defined may never be called.
	defines := statement[0].Is("def", "fn", "function") || statement.Index("=", ":=") >= 0 && statement.Last().Kind == syntax.Block
	if defines && (w.Role == lang.Test || at.depth > 0) {
		inner.guards++
	}
	w.closures(statement, inner)
	return exits{}
}

func (w *walker) closures(code syntax.Code, at place) {
	for _, n := range code {
		if n.Kind == syntax.Block {
			outer := len(w.shadowed)
			w.block(n.Kids, at)
			for _, variable := range slices.Backward(w.shadowed[outer:]) {
				w.assigned[variable.name] = variable.fact
			}
			w.shadowed = w.shadowed[:outer]
		} else {
			w.closures(n.Kids, at)
		}
	}
}

// mayBypass reports whether the block under this header may not run, or fail unseen.
func mayBypass(header syntax.Code) bool {
	if header.At(0).Is("for") {
		spelled := strings.TrimRight(header.String(), ":)")
		return slices.ContainsFunc([]string{"[]", "{}", "(", "(0", " 0", "..0"}, func(empty string) bool { return strings.HasSuffix(spelled, empty) })
	}
	return header.At(0).Is("if", "elif", "else", "while", "try", "catch", "except", "switch", "match") ||
		header.At(0).Is("with") && header.Has("suppress", "raises", "assertRaises")
}

func (w *walker) isSkip(statement syntax.Code) bool {
	if statement[0].Is("defer") && statement.Has("recover") {
		return !statement.Has("t")
	}
	for i, n := range statement {
		called := statement.At(i + 1).Opens("(")
		qualified := statement.At(i-1).Is(".", "::") &&
			statement.At(i-2).Is("t", "tb", "this", "self", "ctx", "context", "pytest", "unittest", "os", "sys", "process", "runtime")
		switch {
		case n.Is("SkipTest"), called && n.Kind == syntax.Word && w.skipping[n.Text] && n.Text != w.Name:
			return true
		case called && (qualified || i == 0) && n.Is("Skip", "Skipf", "SkipNow", "skip", "skipTest", "importorskip", "xfail", "todo", "exit", "Exit", "_exit", "Goexit"):
			return true
		case n.Is("test", "it") && called && slices.ContainsFunc(statement[i+1].Kids, func(option syntax.Node) bool {
			return option.Opens("{") && option.Kids.Index("skip", "todo") >= 0
		}):
			return true
		}
	}
	return false
}
