package survey

import (
	"path"
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// compareScopes holds what is added beside a file's tests and disarms them.
func (s *Survey) compareScopes(f *File) {
	skips := map[string]int{}
	for sign, units := range map[int][]*unit{-1: f.before.units, 1: f.after.units} {
		for _, u := range units {
			if u.Role == lang.Shared && u.Name == "" {
				skips[u.Scope] += sign * u.skips
			}
		}
	}
	for _, u := range f.after.units {
		if u.Role == lang.Test && u.pair != nil && (skips[""] > 0 || skips[u.Scope] > 0) {
			s.hold(TestSkipped, f.Path, "The code around the tests has a new way to skip them or to end the run.")
			break
		}
	}
	if (f.kind == source || f.kind == testCode && (f.Language.IsTest(f.name) || path.Base(f.name) == "__init__.py")) &&
		processExits(f.after.units) > processExits(f.before.units) {
		s.hold(TestSkipped, f.Path, "The tests now end the process with success, so that other tests may never run.")
	}
	before, after := redefinitions(f.before.units), redefinitions(f.after.units)
	for _, name := range after {
		if !slices.Contains(before, name) && slices.ContainsFunc(f.before.units, func(u *unit) bool { return u.words[name] > 0 }) {
			s.hold(AssertionRemoved, f.Path, "The tests' `%s` is now defined in the file itself.", name)
			break
		}
	}
}

func processExits(units []*unit) int {
	count := 0
	for _, u := range units {
		for _, statement := range u.Body.Statements() {
			names, length := statement.Callee()
			status := statement.At(length).Kids
			if len(names) > 1 && statement.At(length-1).Is("exit", "_exit") && (len(status) == 0 || status.Last().Text == "0") {
				count++
			}
		}
	}
	return count
}

// redefinitions lists the usual names of assertions that the units give a body of their own.
func redefinitions(units []*unit) []string {
	var names []string
	for _, u := range units {
		for run, i := range u.Body.Walk() {
			name, value := run[i].Text, run[min(i+2, len(run)):min(i+5, len(run))]
			assigned := run.At(i+1).Is("=", ":=") && value.Index("=>", "function", "lambda", "func") >= 0
			usual := strings.HasPrefix(name, "assert") || run[i].Is("expect") || run.At(i-2).Is("assert", "t") && run.At(i-1).Is(".")
			if run[i].Kind == syntax.Word && usual && (assigned || run.At(i-1).Is("def", "function") || run.At(i-2).Is("macro_rules")) {
				names = append(names, name)
			}
		}
	}
	return names
}

// compareHooks holds any change to what decides which tests run.
func (s *Survey) compareHooks() {
	for _, f := range s.files {
		for _, u := range f.after.units {
			if u.Role == lang.Hook && (u.pair == nil || u.pair.Body.String() != u.Body.String()) {
				s.hold(CheckEdited, f.Path, "The change adds or edits `%s`, which decides which tests run or what their result is.", hookName(u))
			}
		}
		for _, u := range f.before.units {
			switch {
			case u.Role == lang.Hook && u.pair == nil && u.file.Language.Dialect() != syntax.JavaScript:
				s.hold(CheckEdited, f.Path, "The change removes `%s`, which decides which tests run or what their result is.", hookName(u))
			case u.Role == lang.Mount && u.pair == nil && !s.removes(u.Name), u.Role == lang.Mount && u.pair != nil && newCondition(u.Conditions, u.pair.Conditions) != "":
				s.hold(TestSkipped, f.Path, "The tests of module `%s` may no longer be built.", u.Name)
			}
		}
	}
}

func hookName(u *unit) string {
	if u.Name == "" {
		return u.Body.At(0).Text
	}
	return u.Name
}

// removes reports whether a module's file is gone, so that its tests are accounted for one by one.
func (s *Survey) removes(module string) bool {
	return slices.ContainsFunc(s.files, func(f *File) bool {
		return !f.After.Exists() && (path.Base(f.Path) == module+".rs" || strings.HasSuffix(f.Path, "/"+module+"/mod.rs"))
	})
}
