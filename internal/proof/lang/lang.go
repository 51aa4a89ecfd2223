// Package lang is what the proof needs to know of a programming language: where its
// tests are, what an assertion looks like, and how to run chosen tests for a
// structured report.
package lang

import (
	"io/fs"

	"nightshift/internal/proof/syntax"
)

// Language reads code. Paths are from the project's folder.
type Language interface {
	Dialect() syntax.Dialect
	// IsTest reports whether a file of this name holds nothing but test code.
	IsTest(path string) bool
	// Outline divides a file's test code into units. inTest says that the whole file is test code.
	Outline(path, src string, code syntax.Code, inTest bool) Outline
	// Assertion is the part of a statement that says what is expected, without its
	// failure message, or nil if the statement asserts nothing.
	Assertion(statement syntax.Code) syntax.Code
	// Revert is a source file with the code of before and the inline tests of after.
	// Before is empty for a new file.
	Revert(before, after string) string
}

// Runner plans test runs.
type Runner interface {
	// Plan groups files into commands. It leaves out those that it cannot run.
	Plan(site Site, files []Selection) []Batch
}

// Outline is the test code of one file.
type Outline struct {
	Units []Unit
	// Source is the file without its test code.
	Source syntax.Code
}

// Role is what a [Unit] is for.
type Role uint8

// The roles.
const (
	// Shared is a helper, a table or anything else that lies between tests.
	Shared Role = iota
	Test
	// Hook decides which tests run or what their result is, as TestMain does.
	Hook
	// Mount brings the tests of the file or folder that it names into the build.
	Mount
)

// Unit is a test, or a declaration beside the tests.
type Unit struct {
	Role Role
	// Name is the function's name or the test's title, as a report has it. Scope is the
	// class, module or suite around it.
	Scope, Name string
	// Computed says that the name is known only at run time.
	Computed bool
	Body     syntax.Code
	// Conditions are what may keep a test from running or from failing, each as a
	// person would recognise it: a skip mark, a build tag.
	Conditions []string
}

// Site is where tests run.
type Site struct {
	// Tree is the repository, and Root its absolute path.
	Tree fs.FS
	Root string
	// Project is the project's folder in Tree, or ".".
	Project string
	// Scratch is the absolute path of a folder for a batch's Helpers and its report.
	Scratch string
}

// Selection is tests to run.
type Selection struct {
	// Path, from the repository's root, is a test file, or a folder for all tests below it.
	Path   string
	Folder bool
	// Tests are some of the file's tests. None means all.
	Tests []Unit
}

// ReportVariable names the file that a batch's script writes its report to.
const ReportVariable = "NIGHTSHIFT_REPORT"

// Batch is one command that runs tests.
type Batch struct {
	// Paths are those of the selections that it covers.
	Paths []string
	// Dir is from the repository's root.
	Dir string
	// Build, if not empty, brings generated files up to date. It runs before Script.
	Build, Script string
	Args, Env     []string
	// Helpers are files that the script expects in the scratch folder, by name.
	Helpers map[string]string
	// Separator joins the parts of a test's name for a person.
	Separator string
	// Read decodes the report. What it cannot decode, it leaves out.
	Read func(report []byte) []Result
}

// Outcome is how a test ended.
type Outcome uint8

// The outcomes. A test that was skipped, or did not build, has no result.
const (
	NoResult Outcome = iota
	Passed
	// Failed is an assertion that did not hold.
	Failed
	// Crashed is any other failure: a panic, an exception, a test that never ended.
	Crashed
	// Started is reported, by the runners that can, ahead of a test's outcome.
	Started
)

// Result is one test of a report.
type Result struct {
	// Group tells apart tests of one name: their file, package or binary.
	Group string
	// Path is the test's name, from the outermost suite to the innermost subtest.
	Path    []string
	Outcome Outcome
	Message string
}
