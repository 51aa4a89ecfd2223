package survey

import (
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// compareTests holds the change for each test that it weakens, and collects the candidates.
func (s *Survey) compareTests() {
	before, after := s.readUnits()
	s.pairUnits(before, after)
	lost, bypassed := map[*unit][]fact{}, map[*unit]*fact{}
	for _, u := range before {
		if u.pair == nil {
			lost[u] = keyFacts(u, s.spellBefore(nil)).unmatched()
		} else {
			lost[u], bypassed[u] = s.match(u)
		}
	}
	moved := pool{}
	for _, u := range after {
		if u.pair == nil {
			u.gained = keyFacts(u, s.spellAfter(nil)).unmatched()
		}
		for _, f := range u.gained {
			key := s.spellAfter(nil).key(f)
			moved[key] = append(moved[key], found{u, f.guards})
		}
	}
	for _, u := range before {
		if u.Role == lang.Test || u.Role == lang.Shared {
			s.judge(u, slices.DeleteFunc(lost[u], func(f fact) bool {
				return moved.has(s.spellBefore(nil).key(f), u, f) || u.Role == lang.Shared && f.code.Has("err")
			}), bypassed[u])
		}
	}
	for _, f := range s.files {
		if f.kind == testCode && f.Before.Exists() && (tooLarge(f.Before) || tooLarge(f.After)) {
			s.hold(ExpectationEdited, f.Path, "The test file is too large to compare with what it was.")
		}
		s.compareScopes(f)
	}
	s.collectCandidates(after)
}

// pool holds the facts that the change has added anywhere, by key.
type pool map[string][]found

type found struct {
	in     *unit
	guards int
}

// has reports whether a fact has only moved: to a helper that its test now calls, or
// to another test while nothing took its place.
func (p pool) has(key string, from *unit, f fact) bool {
	return slices.ContainsFunc(p[key][:min(len(p[key]), maxRivals)], func(to found) bool {
		switch {
		case to.guards > f.guards, to.in == from.pair, to.in.skips > from.skips, newCondition(from.Conditions, to.in.Conditions) != "" && to.in.Role == lang.Test:
			return false
		case from.Role == lang.Shared:
			return true
		case to.in.Role == lang.Shared:
			return from.pair != nil && (from.pair.words[to.in.Name] > 0 || to.in.Name == "" && f.kind != assertion)
		default:
			return from.pair == nil || len(from.pair.gained) == 0
		}
	})
}

func newCondition(before, after []string) string {
	for _, condition := range after {
		if at := slices.Index(before, condition); at >= 0 {
			before = slices.Delete(slices.Clone(before), at, at+1)
		} else {
			return condition
		}
	}
	return ""
}

func (u *unit) title() string {
	switch {
	case u.Role == lang.Test:
		return "The test `" + strings.TrimSpace(u.Scope+" "+u.Name) + "`"
	case u.Name != "":
		return "`" + u.Name + "`, which tests use,"
	default:
		return "The code around the tests"
	}
}

func (u *unit) isEmpty() bool {
	return !slices.ContainsFunc(u.Body, func(n syntax.Node) bool { return !n.Is("pass", "...", ";") })
}

// judge raises the one concern that says most about a unit.
func (s *Survey) judge(u *unit, lost []fact, bypassed *fact) {
	file, now := u.file.Path, u.pair
	isTest := u.Role == lang.Test
	switch {
	case isTest && now == nil && (len(lost) > 0 || len(u.facts) == 0 && !u.isEmpty()):
		s.hold(TestDeleted, file, "%s is gone, or renamed so that it no longer runs.", u.title())
	case now == nil && len(lost) == 0:
	case now == nil:
		s.hold(ExpectationEdited, file, "%s no longer has %s.", u.title(), quote(u.file.before.src, lost[0].whole))
	case isTest && newCondition(u.Conditions, now.Conditions) != "":
		s.hold(TestSkipped, now.file.Path, "%s may no longer run or fail, because of %s.", u.title(), newCondition(u.Conditions, now.Conditions))
	case now.skips > u.skips:
		s.hold(TestSkipped, now.file.Path, "%s has a new way to skip.", u.title())
	case isTest && now.isEmpty() && !u.isEmpty(), isTest && u.asserts() && !now.asserts() && len(lost) > 0:
		s.hold(TestEmptied, now.file.Path, "%s no longer asserts anything.", u.title())
	case len(lost) > 0 && len(now.gained) == 0:
		s.hold(AssertionRemoved, now.file.Path, "%s no longer has %s.", u.title(), quote(u.file.before.src, lost[0].whole))
	case len(lost) > 0:
		s.hold(ExpectationEdited, now.file.Path, "%s had %s, which was edited.", u.title(), quote(u.file.before.src, lost[0].whole))
	case bypassed != nil:
		s.hold(TestSkipped, now.file.Path, "%s may no longer reach %s, because of a new condition, handler or early exit.", u.title(), quote(u.file.before.src, bypassed.whole))
	}
}
