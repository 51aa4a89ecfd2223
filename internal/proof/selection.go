package proof

import (
	"path"
	"slices"
	"strings"

	"nightshift/internal/proof/golang"
	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/other"
	"nightshift/internal/proof/survey"
)

// selection is tests to run, with their language.
type selection struct {
	lang.Selection
	language lang.Language
}

// newTests selects what the change brings: by name, or else as whole files.
func newTests(s *survey.Survey, byName bool) []selection {
	var all []selection
	for _, candidate := range s.Candidates {
		chosen := selection{lang.Selection{Path: candidate.Path}, candidate.Language}
		for _, test := range candidate.Tests {
			if test.New && byName && candidate.Unnamed == nil {
				chosen.Tests = append(chosen.Tests, test.Unit)
			}
		}
		all = append(all, chosen)
	}
	return all
}

// fixtureTests selects the tests that may read new fixtures, or cases in a file without
// tests. Only Go's testdata says whose it is.
func fixtureTests(site lang.Site, s *survey.Survey) []selection {
	if slices.ContainsFunc(s.Candidates, func(candidate survey.Candidate) bool { return len(candidate.Tests) == 0 }) {
		return allTests(site, s)
	}
	var all []selection
	for _, f := range s.Fixtures {
		owner, _, found := strings.Cut("./"+f.Path, "/testdata/")
		if !found || !slices.ContainsFunc(s.Sources, func(f *survey.File) bool { return f.Language == golang.Language{} }) {
			return allTests(site, s)
		}
		all = append(all, selection{lang.Selection{Path: path.Clean(owner), Folder: true}, golang.Language{}})
	}
	return all
}

// allTests selects every test of the project, and of each package that the change touches.
func allTests(site lang.Site, s *survey.Survey) []selection {
	var all []selection
	for _, f := range s.Sources {
		own, _ := site.Nearest(lang.Selection{Path: f.Path}, "go.mod", "package.json", "Cargo.toml", "pyproject.toml", "setup.py")
		if own == "" || len(own) < len(site.Project) {
			own = site.Project
		}
		if !slices.ContainsFunc(all, func(chosen selection) bool { return chosen.Path == own && chosen.language == f.Language }) {
			all = append(all, selection{lang.Selection{Path: own, Folder: true}, f.Language})
		}
	}
	return all
}

// plan turns selections into commands.
func (b *bench) plan(selections []selection) []lang.Batch {
	var runners []lang.Runner
	files := map[lang.Runner][]lang.Selection{}
	for _, chosen := range selections {
		runner, ok := chosen.language.(lang.Runner)
		if b.Settings.Command != "" {
			runner, ok = other.Command(b.Settings.Command), true
		}
		if !ok {
			continue
		}
		if files[runner] == nil {
			runners = append(runners, runner)
		}
		files[runner] = append(files[runner], chosen.Selection)
	}
	var batches []lang.Batch
	for _, runner := range runners {
		batches = append(batches, runner.Plan(b.site(), files[runner])...)
	}
	return batches
}

// index finds the test in the source that a result belongs to.
type index struct {
	byName map[string][]*survey.Test
	// computed stands for all the new tests whose names only a run tells, if there are any.
	computed *survey.Test
}

func indexTests(candidates []survey.Candidate, covers func(path string) bool) index {
	x := index{byName: map[string][]*survey.Test{}}
	for _, candidate := range candidates {
		if !covers(candidate.Path) {
			continue
		}
		if candidate.Unnamed != nil {
			x.computed = survey.Merge(x.computed, candidate.Unnamed)
		}
		for i := range candidate.Tests {
			test := &candidate.Tests[i]
			if x.byName[test.Name] = append(x.byName[test.Name], test); test.Computed && test.New {
				x.computed = survey.Merge(x.computed, test)
			}
		}
	}
	return x
}

// find is nil for a test that the change does not touch. Where several new tests have
// the name, what is known against any of them holds.
func (x index) find(result lang.Result) *survey.Test {
	known := false
	var found *survey.Test
	for _, name := range result.Path {
		for _, test := range x.byName[name] {
			if known = true; test.New {
				found = survey.Merge(found, test)
			}
		}
	}
	if !known {
		return x.computed
	}
	return found
}
