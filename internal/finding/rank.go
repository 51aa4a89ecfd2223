package finding

import (
	"cmp"
	"slices"
)

// Rank sorts records so that those most worth reading come first: refuted ones
// last, then by severity, verified first, upheld first, and by where they are.
func Rank(records []Record) {
	slices.SortStableFunc(records, func(a, b Record) int {
		return cmp.Or(
			trueFirst(a.Challenge.Outcome != Refuted, b.Challenge.Outcome != Refuted),
			cmp.Compare(b.Severity, a.Severity),
			trueFirst(a.Verified, b.Verified),
			trueFirst(a.Challenge.Outcome == Upheld, b.Challenge.Outcome == Upheld),
			cmp.Compare(a.Project, b.Project),
			cmp.Compare(a.Task, b.Task),
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
		)
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
