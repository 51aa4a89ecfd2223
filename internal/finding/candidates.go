package finding

import (
	"cmp"
	"slices"
)

// candidatesPerKey bounds the comparisons for one finding, which keeps matching
// linear when thousands of findings share a word or a line of code.
const candidatesPerKey = 8

// candidateIndex finds the records that have something in common with a finding.
type candidateIndex struct {
	records []*profile
	byKey   map[candidateKey][]int // each list is in order of line
}

// candidateKey is one thing to have in common. Unused fields are empty.
type candidateKey struct{ file, word, code string }

func candidateKeys(p *profile) []candidateKey {
	keys := []candidateKey{{file: p.File}, {file: p.File, word: p.Summary}}
	for _, word := range slices.Concat(p.words.terms, p.words.subjects) {
		keys = append(keys, candidateKey{file: p.File, word: word})
	}
	for _, line := range p.code.lines {
		if line.weight > 0 {
			keys = append(keys, candidateKey{file: p.File, code: line.text}, candidateKey{code: line.text})
		}
	}
	return keys
}

func newCandidateIndex(records []*profile) candidateIndex {
	order := make([]int, len(records))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(records[a].Line, records[b].Line) })
	index := candidateIndex{records, map[candidateKey][]int{}}
	for _, i := range order {
		for _, key := range candidateKeys(records[i]) {
			index.byKey[key] = append(index.byKey[key], i)
		}
	}
	return index
}

// candidates returns, for each of p's keys, the records nearest to its line.
func (x candidateIndex) candidates(p *profile) []int {
	var found []int
	for _, key := range candidateKeys(p) {
		list := x.byKey[key]
		at, _ := slices.BinarySearchFunc(list, p.Line, func(i, line int) int { return cmp.Compare(x.records[i].Line, line) })
		first := max(min(at-candidatesPerKey/2, len(list)-candidatesPerKey), 0)
		found = append(found, list[first:min(first+candidatesPerKey, len(list))]...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}
