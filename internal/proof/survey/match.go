package survey

import (
	"slices"
	"strings"

	"nightshift/internal/proof/syntax"
)

// keyed is one side of a pair, as it is being matched with the other.
type keyed struct {
	*unit
	speller
	keys    []string
	matched []bool
}

func keyFacts(u *unit, s speller) keyed {
	k := keyed{u, s, make([]string, len(u.facts)), make([]bool, len(u.facts))}
	for i, f := range u.facts {
		k.keys[i] = s.key(f)
	}
	return k
}

// fed is a fact's key together with those of the assignments that feed it.
func (k keyed) fed(i int) string {
	parts := []string{k.keys[i]}
	for _, feed := range k.facts[i].feeds {
		parts = append(parts, k.keys[feed][:min(len(k.keys[feed]), 200)])
	}
	return strings.Join(parts, "\n")
}

// unwrapped is a key that is the same for Rust's ways to demand a success:
// assert!(x.is_ok()), assert!(x.is_some()), x.unwrap() and x.expect("why").
func (k keyed) unwrapped(i int) string {
	code, methods := k.facts[i].code, []string{"unwrap", "expect"}
	if code.At(0).Is("assert") && len(code) == 3 {
		code, methods = code[2].Kids, []string{"is_ok", "is_some"}
	}
	hasOperator := slices.ContainsFunc(code, func(n syntax.Node) bool { return n.Kind == syntax.Punct && !n.Is(".", "::") })
	if hasOperator || k.facts[i].kind == setup || !code.At(len(code)-2).Is(methods...) {
		return k.fed(i)
	}
	return "succeeds " + k.key(fact{code: code[:len(code)-2]})
}

func (k keyed) unmatched() []fact {
	var facts []fact
	for i, f := range k.facts {
		if !k.matched[i] && f.kind != setup {
			facts = append(facts, f)
		}
	}
	return facts
}

// match compares a unit with its pair, and sets what the pair has gained. It returns the
// facts that are lost, and an assertion that has become harder to reach.
func (s *Survey) match(u *unit) (lost []fact, bypassed *fact) {
	old, current := keyFacts(u, s.spellBefore(u)), keyFacts(u.pair, s.spellAfter(u.pair))
	by := func(keyOf func(keyed, int) string, may func(fact) bool) {
		open := map[string][]int{}
		for j := range current.facts {
			if key := keyOf(current, j); !current.matched[j] {
				open[key] = append(open[key], j)
			}
		}
		for key := range open { // so that an added copy under a condition is not taken for the original
			slices.SortStableFunc(open[key], func(a, b int) int { return current.facts[a].guards - current.facts[b].guards })
		}
		for _, i := range byGuards(old.facts) {
			if key, f := keyOf(old, i), old.facts[i]; !old.matched[i] && len(open[key]) > 0 && may(f) {
				j := open[key][0]
				open[key], old.matched[i], current.matched[j] = open[key][1:], true, true
				if f.kind == assertion && current.facts[j].guards > f.guards {
					bypassed = &f
				}
			}
		}
	}
	by(keyed.fed, func(fact) bool { return true })
	// An assertion may be fed otherwise if what fed it is gone, which is then judged itself.
	by(func(k keyed, i int) string { return k.keys[i] }, func(f fact) bool {
		return len(f.feeds) == 0 || slices.ContainsFunc(f.feeds, func(feed int) bool { return !old.matched[feed] })
	})
	if u.file.Language.Dialect() == syntax.Rust {
		by(keyed.unwrapped, func(f fact) bool { return len(f.feeds) == 0 })
	}
	matchWidenedRows(old, current)
	u.pair.gained = current.unmatched()
	return old.unmatched(), bypassed
}

func byGuards(facts []fact) []int {
	order := make([]int, len(facts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return facts[a].guards - facts[b].guards })
	return order
}

// matchWidenedRows accepts, in their order, the rows of a table that has gained a column.
func matchWidenedRows(old, current keyed) {
	j := 0
	for i, f := range old.facts {
		if old.matched[i] || f.kind != row {
			continue
		}
		cells := old.cells(f)
		for j < len(current.facts) && (current.matched[j] || current.facts[j].kind != row || !current.widens(current.facts[j], cells, old.words)) {
			j++
		}
		if j == len(current.facts) {
			return
		}
		old.matched[i], current.matched[j] = true, true
	}
}

// cells are the keys of what precedes a row's brackets, and of each item in them.
func (k keyed) cells(row fact) []string {
	cells := []string{k.key(fact{code: row.code[:len(row.code)-1]})}
	for _, cell := range row.code.Last().Kids.Split(",") {
		cells = append(cells, k.key(fact{code: cell}))
	}
	return cells
}

// widens reports whether a row has these cells, and others only in columns that are new.
func (k keyed) widens(row fact, cells []string, oldWords map[string]int) bool {
	items, own := row.code.Last().Kids.Split(","), k.cells(row)
	if len(cells) < 3 || own[0] != cells[0] || len(own) <= len(cells) {
		return false
	}
	cells = cells[1:]
	for i, item := range items {
		if len(cells) > 0 && own[i+1] == cells[0] {
			cells = cells[1:]
		} else if item.At(1).Is(":", "=") && oldWords[item[0].Text] > 0 || marksSkip(item) {
			return false
		}
	}
	return len(cells) == 0
}

func marksSkip(cell syntax.Code) bool {
	return cell.Has("marks", "skip", "xfail") && !cell.Has("false")
}
