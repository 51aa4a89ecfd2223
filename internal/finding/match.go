package finding

import (
	"cmp"
	"slices"
	"strings"
)

// Match returns, for each reported finding, the index of the known record that
// is the same problem, or -1. Both lists are of one project, and the reported
// findings have been verified. No record is given out twice: the likeliest pairs
// are made first.
//
// The less certain it is that two findings cite the same code, the more alike
// their wording must be. In doubt a finding is new, since showing a problem
// twice costs less than hiding one behind a dismissal.
//
// Match cannot tell a renamed file from a copy that is the same around the cited
// line, unless a reported finding shows that the old file is still there.
func Match(known []Record, reported []Finding) []int {
	matches := make([]int, len(reported))
	present := map[string]bool{}
	for r, f := range reported {
		matches[r] = -1
		present[f.File] = present[f.File] || f.Verified
	}
	if len(known) == 0 || len(reported) == 0 {
		return matches
	}
	records := make([]*profile, len(known))
	for k, record := range known {
		records[k] = newProfile(record.Finding)
	}
	index := newCandidateIndex(records)

	type pair struct {
		known, reported, distance int
		score                     float64
	}
	var pairs []pair
	for r, f := range reported {
		p := newProfile(f)
		for _, k := range index.candidates(p) {
			if known[k].File != f.File && present[known[k].File] {
				continue
			}
			if score := sameProblem(records[k], p, known[k].State == Dismissed); score > 0 {
				pairs = append(pairs, pair{k, r, distance(known[k].Line, f.Line), score})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int {
		return cmp.Or(
			cmp.Compare(b.score, a.score),
			cmp.Compare(a.distance, b.distance),
			trueFirst(known[a.known].State != Fixed, known[b.known].State != Fixed),
		)
	})
	taken := make([]bool, len(known))
	for _, p := range pairs {
		if matches[p.reported] < 0 && !taken[p.known] {
			matches[p.reported], taken[p.known] = p.known, true
		}
	}
	return matches
}

// Distinct drops the findings of one answer that repeat an earlier one: the same
// place, in nearly the same words. The first stays, with the higher severity.
func Distinct(findings []Finding) []Finding {
	type statement struct{ place, summary string }
	var (
		kept     []Finding
		wordings []wording
		verbatim = map[statement]int{}
		byPlace  = map[string][]int{}
	)
	for _, f := range findings {
		said := statement{f.Place(), strings.Join(strings.Fields(f.Summary), " ")}
		w := wordingOf(f)
		first, repeated := verbatim[said]
		if !repeated {
			recent := byPlace[said.place]
			recent = recent[max(len(recent)-candidatesPerKey, 0):]
			if i := slices.IndexFunc(recent, func(k int) bool { return restates(wordings[k], w, 0.75) }); i >= 0 {
				first, repeated = recent[i], true
			}
		}
		if repeated {
			kept[first].Severity = max(kept[first].Severity, f.Severity)
			kept[first].Detail = cmp.Or(kept[first].Detail, f.Detail)
			kept[first].Fix = cmp.Or(kept[first].Fix, f.Fix)
			continue
		}
		verbatim[said] = len(kept)
		byPlace[said.place] = append(byPlace[said.place], len(kept))
		kept, wordings = append(kept, f), append(wordings, w)
	}
	return kept
}
