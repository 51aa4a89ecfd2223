// Package other stands in for every language that the proof does not know, and runs
// the test command that a project sets.
package other

import (
	"path"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// Language reads a test file as one test, line by line.
type Language struct{}

// Dialect implements [lang.Language].
func (Language) Dialect() syntax.Dialect { return syntax.Lines }

// IsTest implements [lang.Language].
func (Language) IsTest(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	for _, suffix := range []string{"_test", "_tests", "_spec", "-test", ".test", ".spec", "Test", "Tests", "_SUITE"} {
		if strings.HasSuffix(stem, suffix) {
			return true
		}
	}
	return strings.HasPrefix(stem, "test_") || strings.HasPrefix(stem, "test-") || path.Ext(name) == ".bats" || path.Ext(name) == ".t"
}

// Revert implements [lang.Language].
func (Language) Revert(before, _ string) string { return before }

// Outline implements [lang.Language].
func (Language) Outline(name, _ string, code syntax.Code, inTest bool) lang.Outline {
	if !inTest {
		return lang.Outline{Source: code}
	}
	test := lang.Unit{Role: lang.Test, Name: path.Base(name), Computed: true, Body: code}
	for run, i := range code.Walk() {
		if run[i].Is("Disabled", "Ignore", "Skip", "xit", "xdescribe", "pending", "markTestSkipped", "XCTSkip", "GTEST_SKIP") {
			test.Conditions = append(test.Conditions, run[i].Text)
		}
	}
	return lang.Outline{Units: []lang.Unit{test}}
}

// Assertion implements [lang.Language].
func (Language) Assertion(statement syntax.Code) syntax.Code {
	for _, n := range statement {
		word := strings.ToLower(n.Text)
		if n.Kind == syntax.Word && (strings.Contains(word, "assert") || strings.HasPrefix(word, "expect") || strings.HasPrefix(word, "should")) {
			return statement
		}
	}
	return nil
}

// Command is a project's own command for running test files.
type Command string

// Plan makes one batch, in the project's folder. A folder stands for no file, so that
// the command runs what it runs by default.
func (c Command) Plan(site lang.Site, files []lang.Selection) []lang.Batch {
	batch := lang.Batch{
		Paths: lang.Paths(files), Dir: site.Project, Read: lang.ReadJUnit,
		Script: `export NIGHTSHIFT_JUNIT="$` + lang.ReportVariable + "\"\n" + string(c),
		Env:    []string{"PYTHONDONTWRITEBYTECODE=1", "PYTHONPYCACHEPREFIX="},
	}
	for _, file := range files {
		if !file.Folder {
			batch.Args = append(batch.Args, lang.Relative(site.Project, file.Path))
		}
	}
	return []lang.Batch{batch}
}
