// Package golang reads and runs Go's tests.
package golang

import (
	"go/build/constraint"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// Language is Go.
type Language struct{}

// Dialect implements [lang.Language].
func (Language) Dialect() syntax.Dialect { return syntax.Go }

// IsTest implements [lang.Language].
func (Language) IsTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// Revert keeps the package clause of a new file, without which its package would not build.
func (Language) Revert(before, after string) string {
	if code := syntax.Parse(after, syntax.Go); before == "" && len(code) > 1 {
		return after[:code[1].End] + "\n"
	}
	return before
}

// Outline implements [lang.Language].
func (l Language) Outline(name, src string, code syntax.Code, inTest bool) lang.Outline {
	if !inTest {
		return lang.Outline{Source: code}
	}
	var outline lang.Outline
	conditions := fileConditions(name, src[:code.At(0).Start])
	for _, declaration := range code.Statements() {
		unit := lang.Unit{Name: declaration.At(1).Text, Body: declaration}
		switch {
		case declaration[0].Is("import", "package"):
			continue
		case declaration[0].Is("func") && declaration.Last().Kind == syntax.Block:
			unit = function(src, declaration, l.IsTest(name))
			unit.Conditions = conditions
		case declaration.At(1).Opens("("):
			unit.Name = ""
		}
		if !hasPrefix(unit.Name, "Benchmark") {
			outline.Units = append(outline.Units, unit)
		}
	}
	return outline
}

func function(src string, declaration syntax.Code, discovered bool) lang.Unit {
	unit := lang.Unit{Name: declaration.At(1).Text, Body: declaration}
	if receiver := declaration.At(1); receiver.Opens("(") {
		unit.Scope, unit.Name = receiver.Kids.Last().Text, declaration.At(2).Text
	}
	body := declaration.Last()
	switch {
	case !discovered:
	case unit.Name == "TestMain" && declaration.At(2).Kids.Has("M"), unit.Name == "init" && declaration.Has("Exit", "flag", "Args"):
		unit.Role = lang.Hook
	case hasPrefix(unit.Name, "Test"), hasPrefix(unit.Name, "Fuzz"):
		unit.Role, unit.Body = lang.Test, body.Kids
	case hasPrefix(unit.Name, "Example"):
		// An example runs only if it has an output comment, which is its assertion.
		text := src[body.Start:body.End]
		if at := max(strings.LastIndex(text, "// Output:"), strings.LastIndex(text, "// Unordered output:")); at >= 0 {
			unit.Role, unit.Body = lang.Test, append(slices.Clip(body.Kids),
				syntax.Node{Kind: syntax.Word, Text: exampleOutput, Leads: true, Line: body.Line},
				syntax.Node{Kind: syntax.String, Text: strings.Join(strings.Fields(text[at:]), " ")})
		}
	}
	return unit
}

const exampleOutput = "Output"

// hasPrefix applies the go command's rule: no lower-case letter follows the prefix.
func hasPrefix(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

const platforms = " aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1 windows zos" +
	" 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x sparc64 wasm "

func fileConditions(name, header string) []string {
	var conditions []string
	for line := range strings.Lines(header) {
		if expression, err := constraint.Parse(strings.Trim(line, "\ufeff \r\n")); err == nil {
			conditions = append(conditions, "//go:build "+expression.String())
		}
	}
	words := strings.Split(strings.TrimSuffix(path.Base(name), "_test.go"), "_")
	if last := words[len(words)-1]; len(words) > 1 && strings.Contains(platforms, " "+last+" ") {
		conditions = append(conditions, "a file name for "+last+" only")
	}
	if strings.Contains("/"+name, "/_") || strings.Contains("/"+name, "/.") || strings.Contains("/"+name, "/vendor/") {
		conditions = append(conditions, "a path that go test ignores")
	}
	return conditions
}

// Assertion is the condition of an if that fails the test, or a call that is handed the test.
func (Language) Assertion(statement syntax.Code) syntax.Code {
	if statement[0].Is("if", "else") && statement.Last().Kind == syntax.Block {
		if slices.ContainsFunc(statement.Last().Kids.Statements(), fails) {
			return statement[:len(statement)-1]
		}
		return nil
	}
	if fails(statement) {
		return syntax.Code{{Kind: syntax.Word, Text: "t.Error", Line: statement[0].Line}}
	}
	names, length := statement.Callee()
	if len(names) == 0 {
		return nil
	}
	switch arguments := statement.At(length); {
	case names[0] == exampleOutput && arguments.Kind == syntax.String:
		return statement
	case !arguments.Opens("(") || names[len(names)-1] == "Run":
		return nil
	case arguments.Kids.At(0).Is("t", "tb") && arguments.Kids.At(1).Is(","), slices.ContainsFunc(names, isAssertion):
		return statement
	}
	return nil
}

func isAssertion(name string) bool {
	return slices.Contains([]string{
		"assert", "require", "is", "Assert", "Require", "Check", "Expect", "So",
		"Equal", "EqualValues", "NoError", "True", "False", "Nil", "NotNil", "Len", "Contains",
	}, name)
}

func fails(statement syntax.Code) bool {
	names, _ := statement.Callee()
	return len(names) == 2 && !slices.Contains([]string{"assert", "require", "log", "http"}, names[0]) &&
		slices.Contains([]string{"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"}, names[1])
}
