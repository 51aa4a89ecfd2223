// Package syntax reads source code as a tree of tokens and brackets, with its
// statements marked. That is enough to tell a change of meaning from a change of
// layout, and it needs no grammar: any input gives a tree, in linear time.
package syntax

import (
	"iter"
	"slices"
)

// Kind is the kind of a [Node].
type Kind uint8

// The kinds of node.
const (
	Punct Kind = iota
	Word
	Number
	String
	// List is brackets around items: arguments, an index, a literal.
	List
	// Block is braces around statements, or Python's indented suite.
	Block
)

// Node is a token, or a pair of brackets with all that lies between them.
type Node struct {
	// Text is the token, a string's content, or the opening bracket.
	Text string
	Kids Code
	// Start and End are byte offsets. Line counts from 1.
	Start, End, Line int
	Kind             Kind
	// Spaced is set after white space, and Leads on the first node of a statement.
	Spaced, Leads bool

	startsLine bool
}

// Is reports whether n is one of these words or operators.
func (n Node) Is(texts ...string) bool {
	return n.Kind <= Word && slices.Contains(texts, n.Text)
}

// Opens reports whether n is a list in this bracket.
func (n Node) Opens(bracket string) bool { return n.Kind == List && n.Text == bracket }

// Code is a run of nodes at one depth.
type Code []Node

// At is the node at index i, or a blank one beyond either end.
func (c Code) At(i int) Node {
	if i < 0 || i >= len(c) {
		return Node{}
	}
	return c[i]
}

// Last is the final node, or a blank one.
func (c Code) Last() Node { return c.At(len(c) - 1) }

// Index is the position of the first of these words or operators at this depth, or -1.
func (c Code) Index(texts ...string) int {
	return slices.IndexFunc(c, func(n Node) bool { return n.Is(texts...) })
}

// Statements splits a block's content. An else, catch or finally is a statement of
// its own.
func (c Code) Statements() []Code {
	var all []Code
	start := 0
	for i := 1; i <= len(c); i++ {
		if i < len(c) && !c[i].Leads {
			continue
		}
		statement := c[start:i:i]
		if statement.Last().Is(";") {
			statement = statement[:len(statement)-1]
		}
		if len(statement) > 0 {
			all = append(all, statement)
		}
		start = i
	}
	return all
}

// Split cuts c at a separator, and leaves out empty parts.
func (c Code) Split(separator string) []Code {
	var all []Code
	start := 0
	for i := 0; i <= len(c); i++ {
		if i == len(c) || c[i].Is(separator) {
			if i > start {
				all = append(all, c[start:i:i])
			}
			start = i + 1
		}
	}
	return all
}

// Walk visits every node at every depth, in source order, as an index into its run.
func (c Code) Walk() iter.Seq2[Code, int] {
	return func(yield func(Code, int) bool) { c.walk(yield) }
}

func (c Code) walk(yield func(Code, int) bool) bool {
	for i := range c {
		if !yield(c, i) || !c[i].Kids.walk(yield) {
			return false
		}
	}
	return true
}

// Has reports whether any of these words or operators occurs, at any depth.
func (c Code) Has(texts ...string) bool {
	for run, i := range c.Walk() {
		if run[i].Is(texts...) {
			return true
		}
	}
	return false
}

// Words counts the words at every depth.
func (c Code) Words() map[string]int {
	words := map[string]int{}
	for run, i := range c.Walk() {
		if run[i].Kind == Word {
			words[run[i].Text]++
		}
	}
	return words
}

// Callee is the dotted name that c starts with, as in [assert strict equal], and
// the number of nodes that it takes up.
func (c Code) Callee() (names []string, length int) {
	for c.At(length).Kind == Word {
		names = append(names, c[length].Text)
		if !c.At(length+1).Is(".", "::") {
			return names, length + 1
		}
		length += 2
	}
	return names, length
}
