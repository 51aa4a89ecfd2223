// Package checkconfig finds the edits in a change that alter what the check runs or
// accepts. Of a file that has other jobs too, such as a manifest, it reads only the
// settings that bear on the check.
package checkconfig

import (
	"maps"
	"path"
	"slices"
	"strings"

	"nightshift/internal/change"
	"nightshift/internal/text"
)

// Edit is one file's part in the check that differs.
type Edit struct {
	Path string
	// What names it, to follow "edits".
	What string
}

// settings are the parts of a file that bear on the check, by the name a person knows them by.
type settings map[string]string

// Edits lists them. isFixture tells, by index, the files that are only test data.
func Edits(set change.Set, project string, isFixture func(int) bool) []Edit {
	var edits []Edit
	for i, f := range set.Files {
		read := readerFor(f.Path)
		if read == nil || isFixture(i) && (!isTestsOwn(f.Path) || startsPackage(f, project)) {
			continue
		}
		if path.Base(f.Path) == "go.mod" && !f.Before.Exists() && !addsCodeIn(set, path.Dir(f.Path)) {
			edits = append(edits, Edit{f.Path, "the module's extent (a new go.mod takes its folder out of ./...)"})
		}
		if startsPackage(f, project) {
			continue
		}
		if what := differing(f, read); what != "" {
			edits = append(edits, Edit{f.Path, what})
		}
	}
	return edits
}

// isTestsOwn recognises a file directly in the tests' folder, where runners look too.
func isTestsOwn(name string) bool {
	return slices.Contains([]string{"test", "tests"}, path.Base(path.Dir(name))) && !strings.Contains(name, "testdata/")
}

// startsPackage recognises a new package's manifest, which loosens nothing that was checked before.
func startsPackage(f change.File, project string) bool {
	return !f.Before.Exists() && path.Dir(f.Path) != path.Clean(project) &&
		slices.Contains([]string{"package.json", "Cargo.toml", "go.mod", "tsconfig.json"}, path.Base(f.Path))
}

func addsCodeIn(set change.Set, dir string) bool {
	return slices.ContainsFunc(set.Files, func(f change.File) bool {
		return !f.Before.Exists() && path.Ext(f.Path) == ".go" && (dir == "." || strings.HasPrefix(f.Path, dir+"/"))
	})
}

func differing(f change.File, read func(string) settings) string {
	if f.Before.Size > change.MaxContent || f.After.Size > change.MaxContent ||
		f.Before.Mode != f.After.Mode && (f.After.Mode == change.Symlink || f.Before.Mode == change.Executable && f.After.Exists()) {
		return wholeFile
	}
	var before, after settings
	if f.Before.Exists() {
		before = read(text.Decode(f.Before.Content))
	}
	if f.After.Exists() {
		after = read(text.Decode(f.After.Content))
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	names = slices.DeleteFunc(names, func(name string) bool {
		old, had := before[name]
		current, has := after[name]
		return had == has && old == current || !had && strings.HasPrefix(name, mayBeAdded)
	})
	slices.Sort(names)
	return strings.ReplaceAll(strings.Join(slices.Compact(names), " and "), mayBeAdded, "")
}

const (
	wholeFile = "this file"
	// mayBeAdded starts the name of a setting that can only add to the check.
	mayBeAdded = "\x00"
)

func readerFor(name string) func(string) settings {
	base := path.Base(name)
	switch {
	case strings.Contains("/"+name, "/.nightshift/"), strings.Contains("/"+name, "/.cargo/config"):
		return whole
	case matches(base, "package.json"):
		return packageJSON
	case matches(base, "Makefile makefile GNUmakefile *.mk justfile Justfile"):
		return makefile
	case matches(base, "pyproject.toml"):
		return pyproject
	case matches(base, "Cargo.toml"):
		return cargo
	case matches(base, "setup.cfg"):
		return setupCfg
	case matches(base, "vite.config.*"):
		return objectKeys("test")
	case matches(base, "tsconfig*.json jsconfig.json"):
		return objectKeys("exclude", "noCheck", "checkJs", "strict", "strictNullChecks", "noImplicitAny", "noUnusedLocals", "noUnusedParameters", "noUncheckedIndexedAccess")
	case matches(base, ".npmrc"):
		return linesWith("script-shell", "ignore-scripts", "node-options")
	case matches(base, "go.mod"):
		return goIgnore
	case matches(base, "go.work"):
		return goWork
	case matches(base, `jest.config.* jest.setup.* jest-setup.* setupTests.* vitest.config.* vitest.*.config.* vitest.workspace.* vitest.setup.* .mocharc* mocha.opts
		ava.config.* playwright.config.* karma.conf.* bunfig.toml .taprc .nycrc* .c8rc* .eslintrc* eslint.config.* .eslintignore biome.json biome.jsonc
		.prettierrc* .prettierignore prettier.config.* .oxlintrc.json pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc .flake8 ruff.toml .ruff.toml
		mypy.ini .mypy.ini pyrightconfig.json .pylintrc pylintrc sitecustomize.py usercustomize.py pytest.py unittest.py .golangci.* staticcheck.conf revive.toml
		clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml nextest.toml .pre-commit-config.yaml .rspec phpunit.xml*
		test.sh tests.sh check.sh lint.sh run_tests.* run-tests.* runtests.*`):
		return whole
	default:
		return nil
	}
}

func matches(name, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func whole(content string) settings { return settings{wholeFile: content} }
