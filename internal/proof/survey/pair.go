package survey

import (
	"strconv"

	"nightshift/internal/proof/lang"
)

// readUnits reduces both sides to facts. It reads them twice, because a call counts
// as an assertion or a skip once its helper is known to be one.
func (s *Survey) readUnits() (before, after []*unit) {
	known := helpers{wordSet{}, wordSet{}}
	for _, f := range s.files {
		for _, units := range [][]lang.Unit{f.before.Units, f.after.Units} {
			for _, u := range units {
				if u.Role == lang.Shared && u.Name != "" {
					read := readUnit(f, u, known)
					known.asserting[u.Name] = known.asserting[u.Name] || read.asserts()
					known.skipping[u.Name] = known.skipping[u.Name] || read.skips > 0
				}
			}
		}
	}
	for _, f := range s.files {
		for _, side := range []*side{&f.before, &f.after} {
			for _, u := range side.Units {
				side.units = append(side.units, readUnit(f, u, known))
			}
		}
		before, after = append(before, f.before.units...), append(after, f.after.units...)
	}
	return before, after
}

// pairUnits finds each unit's other side: by its body, by its name, or by most of its facts.
func (s *Survey) pairUnits(before, after []*unit) {
	type key struct{ path, scope, name, body string }
	for _, keyOf := range []func(*unit) key{
		func(u *unit) key { return key{u.file.Path, u.Scope, u.Name, u.Body.String()} },
		func(u *unit) key { return key{"", "", u.Name, u.Body.String()} },
		func(u *unit) key { return key{"", "", "", u.Body.String()} },
		func(u *unit) key { return key{u.file.Path, u.Scope, u.Name, anonymous(u)} },
		func(u *unit) key { return key{u.file.Path, "", u.Name, anonymous(u)} },
		func(u *unit) key { return key{"", u.Scope, u.Name, anonymous(u)} },
	} {
		waiting := map[lang.Role]map[key][]*unit{lang.Shared: {}, lang.Test: {}, lang.Hook: {}, lang.Mount: {}}
		for _, u := range after {
			if u.pair == nil {
				k := keyOf(u)
				waiting[u.Role][k] = append(waiting[u.Role][k], u)
			}
		}
		for _, u := range before {
			if u.pair != nil {
				continue
			}
			if k := keyOf(u); len(waiting[u.Role][k]) > 0 {
				u.pair, waiting[u.Role][k] = waiting[u.Role][k][0], waiting[u.Role][k][1:]
				u.pair.pair = u
			}
		}
	}
	s.pairByFacts(before, after)
}

// anonymous keeps statements that have no name from being paired by it.
func anonymous(u *unit) string {
	if u.Name != "" {
		return ""
	}
	return strconv.Quote(u.Body.String())
}

// maxRivals bounds the units that are considered for sharing one fact.
const maxRivals = 16

// pairByFacts pairs what was renamed and edited too with the unit that has most of its facts.
func (s *Survey) pairByFacts(before, after []*unit) {
	holders := map[string][]*unit{}
	for _, u := range after {
		for _, f := range u.facts {
			if u.pair != nil {
				break
			}
			if key := s.spellAfter(nil).key(f); len(holders[key]) < maxRivals {
				holders[key] = append(holders[key], u)
			}
		}
	}
	for _, u := range before {
		if u.pair != nil {
			continue
		}
		votes := map[*unit]int{}
		var best *unit
		for _, f := range u.facts {
			for _, holder := range holders[s.spellBefore(nil).key(f)] {
				if votes[holder]++; holder.pair == nil && holder.Role == u.Role && votes[holder] > votes[best] {
					best = holder
				}
			}
		}
		if best != nil && 2*votes[best] >= len(u.facts) {
			u.pair, best.pair = best, u
		}
	}
}

func (s *Survey) spellBefore(u *unit) speller {
	return speller{&s.names, s.names.gone, u.renamedLocals()}
}

func (s *Survey) spellAfter(u *unit) speller {
	return speller{&s.names, s.names.fresh, u.renamedLocals()}
}

// renamedLocals are the variables that the unit's pair does not have.
func (u *unit) renamedLocals() wordSet {
	if u == nil || u.pair == nil {
		return nil
	}
	renamed := wordSet{}
	for name := range u.bound {
		renamed[name] = u.pair.words[name] == 0
	}
	return renamed
}
