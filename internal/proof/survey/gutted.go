package survey

import (
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// compareBulk holds a test file that is gone or gutted. It counts words and literals, so
// that it does not depend on the file's tests being recognised.
func (s *Survey) compareBulk() {
	arrived, left := map[string]int{}, map[*File]map[string]int{}
	sizes := map[*File]struct{ before, after int }{}
	for _, f := range s.files {
		balance := map[string]int{}
		sizes[f] = struct{ before, after int }{tally(balance, f, f.before, 1), tally(balance, f, f.after, -1)}
		for token, count := range balance {
			arrived[token] += max(0, -count)
		}
		left[f] = balance
	}
	held := map[string]bool{}
	for _, concern := range s.Concerns {
		held[concern.Path] = true
	}
	for _, f := range s.files {
		if !f.isSuite || held[f.Path] {
			continue
		}
		lost, size := 0, sizes[f]
		for token, count := range left[f] {
			lost += max(0, count-arrived[token])
		}
		// Where no test is recognised, nothing else vouches for what is lost.
		opaque := !slices.ContainsFunc(f.before.units, func(u *unit) bool { return u.Role == lang.Test })
		switch most := 2*lost > size.before; {
		case !f.After.Exists() && (most || opaque && lost > 0):
			s.hold(TestDeleted, f.Path, "The test file is gone.")
		case most, opaque && 10*min(lost, size.before-size.after) > size.before:
			s.hold(TestEmptied, f.Path, "The test file has lost much of its code.")
		}
	}
}

// tally adds sign to the count of each word and literal in a side's test code, and
// returns their number. It leaves out relative paths, which a move changes.
func tally(counts map[string]int, f *File, of side, sign int) (total int) {
	var code syntax.Code
	if f.isSuite {
		code = syntax.Parse(of.src, f.Language.Dialect())
	} else {
		for _, u := range of.Units {
			code = append(code, u.Body...)
		}
	}
	for run, i := range code.Walk() {
		n := run[i]
		isImport := n.Kind == syntax.String && (strings.HasPrefix(n.Text, "./") || strings.HasPrefix(n.Text, "../"))
		if n.Kind == syntax.Punct || n.Kind >= syntax.List || isImport {
			continue
		}
		counts[n.Text] += sign
		total++
	}
	return total
}
