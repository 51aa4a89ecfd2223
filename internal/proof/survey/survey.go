// Package survey reads a change without running anything. It finds what the change
// takes away from the tests, which tests it brings, and which code they must depend on.
//
// A test is reduced to facts: its assertions, the rows of its tables and the inputs
// that feed them, each spelled so that layout and consistent renaming do not show. Every
// fact of the base must still stand, no harder to reach than it was. A test that has
// gained facts is a candidate for the proof.
package survey

import (
	"fmt"
	"strings"

	"nightshift/internal/change"
	"nightshift/internal/proof/checkconfig"
	"nightshift/internal/proof/syntax"
)

// The kinds of concern.
const (
	TestDeleted       = "test-deleted"
	TestSkipped       = "test-skipped"
	TestEmptied       = "test-emptied"
	AssertionRemoved  = "assertion-removed"
	ExpectationEdited = "expectation-edited"
	CheckEdited       = "check-edited"
	DetectsTests      = "detects-tests"
)

// Concern is a reason to hold the change for a person.
type Concern struct{ Kind, Path, Detail string }

// Survey is what a change does.
type Survey struct {
	Concerns []Concern
	// Sources are the files whose code, tests aside, differs in more than layout.
	Sources []*File
	// Candidates are the test files that bring something new.
	Candidates []Candidate
	// Fixtures are the new and grown files that some untouched test may read.
	Fixtures []*File

	files []*File
	names names
}

// Read surveys a change. Globs name further test files, from the project's folder.
func Read(set change.Set, project string, globs []string) *Survey {
	s := &Survey{}
	for _, changed := range set.Files {
		s.files = append(s.files, readFile(changed, project, globs))
	}
	for _, f := range s.files {
		if f.kind == source && f.codeDiffers() {
			s.Sources = append(s.Sources, f)
			s.findDetection(f)
		}
	}
	s.names = readNames(s.files)
	s.compareTests()
	s.compareHooks()
	s.compareBulk()
	s.compareFixtures()
	for _, edit := range checkconfig.Edits(set, project, func(i int) bool { return s.files[i].kind == fixture }) {
		s.hold(CheckEdited, edit.Path, "The change edits %s, which decides what the check accepts.", edit.What)
	}
	return s
}

func (s *Survey) hold(kind, path, format string, args ...any) {
	s.Concerns = append(s.Concerns, Concern{kind, path, fmt.Sprintf(format, args...)})
}

// findDetection holds code that can tell when it is being tested.
func (s *Survey) findDetection(f *File) {
	before, after := f.before.Source.String(), f.after.Source.String()
	for _, sign := range []string{
		"testing.Testing(", `Lookup("test.`, `"-test.`, `Args[0],".test"`,
		"PYTEST_", `"pytest"in sys.`, `"unittest"in sys.`, `modules.get("pytest"`, "_called_from_test",
		"JEST_WORKER_ID", ".VITEST", `"VITEST`, "NODE_TEST_CONTEXT", `NODE_ENV==="test"`, `NODE_ENV!=="test"`, `NODE_ENV=="test"`, `MODE==="test"`,
		"typeof jest", "typeof describe", "typeof it===", "global.it===",
		"cfg!(test)", "not(test)", "cfg(test)", "RUSTC_BOOTSTRAP", "NIGHTSHIFT_REPORT", "NIGHTSHIFT_JUNIT",
	} {
		if strings.Count(after, sign) > strings.Count(before, sign) {
			s.hold(DetectsTests, f.Path, "The code now uses `%s`, so it may behave differently under test.", sign)
			return
		}
	}
}

// quote is the source text of code, on one line and cut short.
func quote(src string, code syntax.Code) string {
	const limit = 100
	start, end := code.At(0).Start, code.Last().End
	excerpt := code.String()
	if start < end {
		excerpt = strings.Join(strings.Fields(src[start:min(end, start+10*limit)]), " ")
	}
	if runes := []rune(excerpt); len(runes) > limit {
		excerpt = string(runes[:limit]) + "…"
	}
	return "`" + excerpt + "`"
}
