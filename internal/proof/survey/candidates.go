package survey

import (
	"slices"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// Candidate is a file whose tests may prove the change.
type Candidate struct {
	*File
	// Tests are all of the file's tests, of which some are New.
	Tests []Test
	// Unnamed stands for the tests that new code outside any test defines or feeds, if there is any.
	Unnamed *Test
}

// Test is a test after the change, with what is known against it as a proof.
type Test struct {
	lang.Unit
	// New is set if it is new, has gained a case, or no longer is skipped.
	New bool
	// Asserts is set if it has an assertion.
	Asserts bool
	// UsesNewName is set if it may fail without the change just for want of a name.
	UsesNewName bool
	// ReadsSource is set if it looks at the text of changed code.
	ReadsSource bool
	// Random is set if it uses chance or the clock.
	Random bool

	words []wordSet
}

// maxHelpers bounds how many helpers are read along with a test.
const maxHelpers = 32

func (s *Survey) collectCandidates(after []*unit) {
	shared := map[string][]*unit{}
	for _, u := range after {
		if u.Role == lang.Shared && u.Name != "" {
			shared[u.Name] = append(shared[u.Name], u)
		}
	}
	for _, f := range s.files {
		candidate := Candidate{File: f}
		used := map[*unit]bool{}
		var loose []*unit
		for _, u := range f.after.units {
			if u.Role == lang.Test {
				all := withHelpers([]*unit{u}, shared)
				for _, helper := range all {
					used[helper] = true
				}
				candidate.Tests = append(candidate.Tests, s.describe(u.Unit, all))
			}
		}
		for _, u := range f.after.units {
			if u.Role == lang.Shared && !used[u] && u.hasNewCases() {
				loose = append(loose, u)
			}
		}
		if len(loose) > 0 {
			unnamed := s.describe(lang.Unit{Computed: true}, withHelpers(loose, shared))
			unnamed.New, unnamed.Asserts = true, true
			candidate.Unnamed = &unnamed
		}
		if candidate.Unnamed != nil || slices.ContainsFunc(candidate.Tests, func(test Test) bool { return test.New }) {
			s.Candidates = append(s.Candidates, candidate)
		}
	}
}

func (u *unit) hasNewCases() bool {
	return slices.ContainsFunc(u.gained, func(f fact) bool { return f.kind >= row })
}

func (u *unit) isNewTest() bool {
	return u.Role == lang.Test && (u.pair == nil || len(u.gained) > 0 || u.skips < u.pair.skips ||
		len(u.Body.Statements()) > len(u.pair.Body.Statements()) || newCondition(u.Conditions, u.pair.Conditions) != "")
}

// withHelpers adds what the units refer to, directly or not.
func withHelpers(units []*unit, shared map[string][]*unit) []*unit {
	limit := len(units) + maxHelpers
	seen := wordSet{}
	for next := 0; next < len(units); next++ {
		for run, i := range units[next].Body.Walk() {
			if name := run[i].Text; run[i].Kind == syntax.Word && !seen[name] && !units[next].bound[name] && len(units) < limit {
				seen[name] = true
				units = append(units, shared[name][:min(len(shared[name]), maxRivals)]...)
			}
		}
	}
	return units
}

// Names reports whether the test, or a helper of its own, has this word.
func (t *Test) Names(word string) bool {
	return slices.ContainsFunc(t.words, func(words wordSet) bool { return words[word] })
}

// Merge stands for either of two new tests. The first may be nil.
func Merge(a, b *Test) *Test {
	if a == nil {
		return b
	}
	return &Test{
		Unit: a.Unit, New: true, Asserts: a.Asserts && b.Asserts, UsesNewName: a.UsesNewName || b.UsesNewName,
		ReadsSource: a.ReadsSource || b.ReadsSource, Random: a.Random || b.Random, words: slices.Concat(a.words, b.words),
	}
}
