// Package python reads and runs the tests of pytest and unittest.
package python

import (
	"path"
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// Language is Python.
type Language struct{}

// Dialect implements [lang.Language].
func (Language) Dialect() syntax.Dialect { return syntax.Python }

// IsTest implements [lang.Language].
func (Language) IsTest(name string) bool { return discovered(name) || path.Base(name) == "conftest.py" }

// Revert implements [lang.Language].
func (Language) Revert(before, _ string) string { return before }

func discovered(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py") || base == "tests.py" || base == "test.py"
}

// Outline implements [lang.Language].
func (Language) Outline(name, _ string, code syntax.Code, inTest bool) lang.Outline {
	if !inTest {
		return lang.Outline{Source: withoutDocstrings(code)}
	}
	var conditions []string
	if !discovered(name) {
		conditions = []string{"a file name that pytest does not collect"}
	}
	return lang.Outline{Units: units(withoutDocstrings(code), "", conditions, path.Base(name) == "conftest.py")}
}

func withoutDocstrings(code syntax.Code) syntax.Code {
	var kept syntax.Code
	for i, n := range code {
		if n.Kind == syntax.String && n.Leads && (i == len(code)-1 || code[i+1].Leads) {
			continue
		}
		if n.Kind == syntax.Block {
			n.Kids = withoutDocstrings(n.Kids)
		}
		kept = append(kept, n)
	}
	return kept
}

// units outlines a module or a class.
func units(block syntax.Code, scope string, conditions []string, conftest bool) []lang.Unit {
	statements := block.Statements()
	conditions = append(slices.Clip(conditions), scopeConditions(statements)...)
	var all []lang.Unit
	var decorators syntax.Code
	for _, statement := range statements {
		if statement[0].Is("async") && len(statement) > 1 {
			statement = slices.Clone(statement[1:])
			statement[0].Leads = true
		}
		name, body := statement.At(1).Text, statement.Last().Kids
		marked := slices.Concat(conditions, marks(decorators))
		switch {
		case statement[0].Is("@"):
			decorators = append(decorators, statement...)
			continue
		case statement[0].Is("import", "from"):
		case statement[0].Is("class"):
			if !strings.HasPrefix(name, "Test") && !strings.Contains(statement.At(2).Kids.String(), "Test") {
				marked = append(marked, "a class that is not collected")
			}
			all = append(all, lang.Unit{Scope: name, Body: decorators})
			all = append(all, units(body, name, marked, false)...)
		case statement[0].Is("def") && strings.HasPrefix(name, "test") && !conftest && !decorators.Has("fixture"):
			all = append(all, lang.Unit{Role: lang.Test, Scope: scope, Name: name, Body: slices.Concat(decorators, suite(statement)), Conditions: marked})
		case statement[0].Is("if") && body.Has("def", "class"):
			all = append(all, units(body, scope, append(marked, statement[:len(statement)-1].String()), conftest)...)
		default:
			all = append(all, shared(scope, decorators, statement, conftest))
		}
		decorators = nil
	}
	markReplaced(all, statements)
	return all
}

// suite is a definition's statements, also where they stand on its own line.
func suite(definition syntax.Code) syntax.Code {
	if definition.Last().Kind == syntax.Block {
		return definition.Last().Kids
	}
	body := slices.Clone(definition[definition.Index(":")+1:])
	if len(body) > 0 {
		body[0].Leads = true
	}
	return body
}

func shared(scope string, decorators, statement syntax.Code, conftest bool) lang.Unit {
	unit := lang.Unit{Scope: scope, Body: slices.Concat(decorators, statement)}
	if statement[0].Is("def") {
		unit.Name = statement.At(1).Text
	} else if statement.At(1).Is("=", ":") {
		unit.Name = statement[0].Text
	}
	if strings.HasPrefix(unit.Name, "pytest_") || unit.Name == "load_tests" ||
		conftest && (decorators.Has("autouse") || unit.Body.Has("collect_ignore", "collect_ignore_glob", "_exit")) {
		unit.Role = lang.Hook
	}
	// The runner calls these, so they belong to every test of their scope.
	if unit.Role == lang.Shared && (strings.HasPrefix(strings.ToLower(unit.Name), "setup") || decorators.Has("autouse")) {
		unit.Name = ""
	}
	return unit
}

// marks lists the names in code that skip a test or excuse its failure.
func marks(code syntax.Code) []string {
	var found []string
	for run, i := range code.Walk() {
		name := strings.ToLower(run[i].Text)
		if run[i].Kind == syntax.Word && run.At(i-1).Is(".", "@") &&
			(strings.HasPrefix(name, "skip") || name == "xfail" || name == "expectedfailure" || name == "flaky") {
			condition := run.At(i + 1).Kids.Split(",")
			if mark := "@" + run[i].Text; len(condition) > 0 && condition[0][0].Kind != syntax.String {
				found = append(found, mark+"("+condition[0].String()+")")
			} else {
				found = append(found, mark)
			}
		}
	}
	return found
}

func scopeConditions(statements []syntax.Code) []string {
	var conditions []string
	for _, statement := range statements {
		switch {
		case statement[0].Is("pytestmark"):
			conditions = append(conditions, marks(statement)...)
		case statement.Index("__test__", "__unittest_skip__") >= 0:
			conditions = append(conditions, statement.String())
		}
	}
	return conditions
}

// markReplaced marks each test that a later definition, assignment or del takes away.
func markReplaced(all []lang.Unit, statements []syntax.Code) {
	type key struct{ scope, name string }
	later := map[key]bool{}
	deleted := map[string]bool{}
	for _, statement := range statements {
		if statement[0].Is("del") {
			deleted[statement.Last().Text] = true
		}
	}
	for i, unit := range slices.Backward(all) {
		if k := (key{unit.Scope, unit.Name}); later[k] || deleted[unit.Name] {
			all[i].Conditions = append(slices.Clip(unit.Conditions), "a later statement that replaces it")
		} else {
			later[k] = true
		}
	}
}

// Assertion implements [lang.Language].
func (Language) Assertion(statement syntax.Code) syntax.Code {
	if statement[0].Is("assert") {
		return statement.Split(",")[0]
	}
	call := statement
	for call.At(0).Is("async", "await", "with") {
		call = call[1:]
	}
	names, length := call.Callee()
	if len(names) == 0 || !call.At(length).Opens("(") {
		return nil
	}
	if name := names[len(names)-1]; strings.HasPrefix(name, "assert") || name == "raises" || name == "warns" || name == "fail" {
		return statement
	}
	return nil
}
