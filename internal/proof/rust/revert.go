package rust

import (
	"strings"

	"nightshift/internal/proof/syntax"
)

// Revert drops the test items of before, and appends those of after to the modules
// that they belong to.
func (Language) Revert(before, after string) string {
	s := splice{before: before, after: after}
	s.module(syntax.Parse(before, syntax.Rust), syntax.Parse(after, syntax.Rust), len(before))
	return s.out.String()
}

type splice struct {
	before, after string
	out           strings.Builder
	// copied is how much of before has been dealt with.
	copied int
}

func (s *splice) copyTo(offset int) {
	s.out.WriteString(s.before[s.copied:max(s.copied, offset)])
	s.copied = max(s.copied, offset)
}

// module handles one module, whose content in before ends at end.
func (s *splice) module(old, current syntax.Code, end int) {
	modules := map[string]syntax.Code{}
	var tests []string
	for _, it := range items(current) {
		if it.onlyInTests() {
			tests = append(tests, s.after[it.whole[0].Start:it.whole.Last().End])
		} else if it.isModule() {
			modules[it.named("mod")] = it.rest.Last().Kids
		}
	}
	previous := s.copied
	for _, it := range items(old) {
		if it.onlyInTests() {
			// Its doc comment goes with it, since one that documents nothing is an error.
			if doc := strings.Index(s.before[previous:it.whole[0].Start], "///"); doc >= 0 {
				s.copyTo(previous + doc)
			} else {
				s.copyTo(it.whole[0].Start)
			}
			s.copied = it.whole.Last().End
		} else if body := it.rest.Last(); it.isModule() {
			s.copyTo(body.Start + 1)
			s.module(body.Kids, modules[it.named("mod")], body.End-1)
		}
		previous = it.whole.Last().End
	}
	s.copyTo(end)
	for _, test := range tests {
		s.out.WriteString("\n" + test + "\n")
	}
}
