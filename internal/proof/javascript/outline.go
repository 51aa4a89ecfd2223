// Package javascript reads and runs the tests of JavaScript and TypeScript: node:test,
// Jest, Vitest, Mocha, Bun, AVA and tape.
package javascript

import (
	"path"
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// Language is JavaScript and TypeScript.
type Language struct{}

// Dialect implements [lang.Language].
func (Language) Dialect() syntax.Dialect { return syntax.JavaScript }

// IsTest implements [lang.Language].
func (Language) IsTest(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return stem == "test" || strings.HasPrefix(stem, "test-") ||
		slices.ContainsFunc([]string{".test", ".spec", "_test", "-test", "_spec", ".test-d"}, func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}

// Revert implements [lang.Language].
func (Language) Revert(before, _ string) string { return before }

// Outline implements [lang.Language].
func (l Language) Outline(name, _ string, code syntax.Code, inTest bool) lang.Outline {
	if !inTest {
		return lang.Outline{Source: code}
	}
	var top suite
	if !l.IsTest(name) && !strings.Contains("/"+name, "/__tests__/") {
		top.conditions = []string{"a file name without .test or .spec"}
	}
	var o outliner
	o.suite(code, top)
	return lang.Outline{Units: o.units}
}

// suite is what a describe hands down to the tests in it.
type suite struct {
	scope      string
	conditions []string
}

func (s suite) given(conditions ...string) suite {
	return suite{s.scope, slices.Concat(s.conditions, conditions)}
}

type outliner struct{ units []lang.Unit }

func (o *outliner) suite(block syntax.Code, s suite) {
	for _, statement := range block.Statements() {
		if statement[0].Is("import") || o.call(statement, s) {
			continue
		}
		name := declared(statement)
		o.units = append(o.units, lang.Unit{Scope: s.scope, Name: name, Body: o.withoutTests(statement, s)})
		if name == "" && (statement.Index("return") >= 0 || statement[0].Is("if") && statement.Last().Kids.Index("return") >= 0) {
			s = s.given("an early return")
		}
	}
}

func declared(statement syntax.Code) string {
	if at := statement.Index("const", "let", "var", "function", "class"); at >= 0 && at <= 2 && statement.At(at+1).Kind == syntax.Word {
		return statement[at+1].Text
	}
	return ""
}

// withoutTests takes the tests out of a statement, such as a loop that defines them.
func (o *outliner) withoutTests(code syntax.Code, s suite) syntax.Code {
	if code.At(0).Is("if", "else") && code.Last().Kind == syntax.Block {
		s = s.given(code[:len(code)-1].String())
	}
	code = slices.Clone(code)
	for i, n := range code {
		if n.Kind != syntax.Block {
			code[i].Kids = o.withoutTests(n.Kids, s)
			continue
		}
		code[i].Kids = nil
		for _, statement := range n.Kids.Statements() {
			if !o.call(statement, s) {
				code[i].Kids = append(code[i].Kids, o.withoutTests(statement, s)...)
			}
		}
	}
	return code
}

// call records a statement if it defines a test or a suite.
func (o *outliner) call(statement syntax.Code, s suite) bool {
	if statement[0].Is("await") {
		statement = statement[1:]
	}
	statement = asImported(statement)
	names, length := statement.Callee()
	arguments := statement.Last().Kids.Split(",")
	if len(names) == 0 || !statement.Last().Opens("(") || len(arguments) == 0 {
		return false
	}
	isSuite := slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains(strings.Fields("describe suite context xdescribe fdescribe xcontext"), name)
	})
	if !isSuite && !isTestCall(names) {
		return false
	}
	callee := strings.Join(names, ".")
	if slices.Contains(names, "only") || callee == "fit" || callee == "fdescribe" || hasOption(arguments, "only") {
		o.units = append(o.units, lang.Unit{Role: lang.Hook, Name: callee + " with only", Body: arguments[0]})
	}
	between := statement[min(length, len(statement)-1) : len(statement)-1] // the table of each, or the condition of skipIf
	if callee[0] == 'x' || statement.Index("skip", "todo", "failing", "fails", "skipIf", "runIf", "if") >= 0 {
		s = s.given(callee)
	}
	if hasOption(arguments, "skip", "todo") {
		s = s.given("a skip or todo option")
	}
	title := arguments[0][0]
	unit := lang.Unit{Role: lang.Test, Scope: s.scope, Name: title.Text, Conditions: s.conditions}
	if title.Kind != syntax.String || len(arguments[0]) > 1 {
		unit.Name, unit.Computed = arguments[0].String(), true
	}
	unit.Computed = unit.Computed || len(between) > 0 || strings.Contains(unit.Name, "${") || strings.Contains(unit.Name, `\`)
	if isSuite {
		s.scope = strings.TrimSpace(s.scope + " " + unit.Name)
		o.units = append(o.units, lang.Unit{Scope: s.scope, Body: table(between)})
		o.suite(callback(arguments[1:]), s)
	} else {
		unit.Body = append(table(between), callback(arguments[1:])...)
		o.units = append(o.units, unit)
	}
	return true
}

// asImported gives a test library that a call requires in place its usual name, so that
// require("node:assert").equal(a, b) reads as assert.equal(a, b).
func asImported(call syntax.Code) syntax.Code {
	if !call.At(0).Is("require") || !call.At(1).Opens("(") {
		return call
	}
	name := call[0]
	switch strings.TrimPrefix(call[1].Kids.At(0).Text, "node:") {
	case "test", "bun:test", "@jest/globals", "vitest", "mocha", "ava", "tape", "tap":
		name.Text = "test"
	case "assert", "assert/strict":
		name.Text = "assert"
	case "chai":
		name.Text = "chai"
	default:
		return call
	}
	return append(syntax.Code{name}, call[2:]...)
}

func isTestCall(names []string) bool {
	if len(names) == 2 && names[1] == "test" && slices.Contains([]string{"t", "tap", "Deno"}, names[0]) {
		return true
	}
	return slices.Contains([]string{"it", "test", "specify", "tape", "xit", "xtest", "fit"}, names[0]) &&
		!slices.ContainsFunc(names, func(name string) bool {
			return strings.HasPrefix(name, "before") || strings.HasPrefix(name, "after") || name == "mock" || name == "expect"
		})
}

func hasOption(arguments []syntax.Code, keys ...string) bool {
	return slices.ContainsFunc(arguments, func(argument syntax.Code) bool {
		options := argument[0].Kids
		at := options.Index(keys...)
		return argument[0].Opens("{") && at >= 0 && !options.At(at+2).Is("false")
	})
}

// table makes a statement of the cases that each is given. Those of a template are its lines.
func table(between syntax.Code) syntax.Code {
	if len(between) == 0 {
		return nil
	}
	cases := between[0]
	if cases.Kind == syntax.String {
		cases = syntax.Node{Kind: syntax.List, Text: "[", Spaced: true}
		for line := range strings.Lines(between[0].Text) {
			row := syntax.Node{Kind: syntax.String, Text: strings.Join(strings.Fields(line), " "), Line: between[0].Line}
			cases.Kids = append(cases.Kids, row, syntax.Node{Text: ","})
		}
	}
	return syntax.Code{{Kind: syntax.Word, Text: "each", Leads: true}, cases}
}

// callback is the statements of the function among a test's arguments, or else the
// arguments themselves, as a macro takes them.
func callback(arguments []syntax.Code) syntax.Code {
	for _, argument := range arguments {
		if argument.Last().Kind == syntax.Block {
			return argument.Last().Kids
		}
		if arrow := argument.Index("=>"); arrow >= 0 {
			arguments = []syntax.Code{argument[arrow+1:]}
			break
		}
	}
	body := slices.Concat(arguments...)
	if len(body) > 0 {
		body[0].Leads = true
	}
	return body
}

// Assertion implements [lang.Language].
func (Language) Assertion(statement syntax.Code) syntax.Code {
	call := statement
	for call.At(0).Is("await", "return") {
		call = call[1:]
	}
	names, _ := asImported(call).Callee()
	switch {
	case call.At(0).Is("const", "let", "var", "function", "if", "for"), len(names) == 0 && call.Index("should") < 0:
		return nil
	case call.Index("should", "expect") >= 0, strings.HasPrefix(names[0], "assert"), strings.HasPrefix(names[0], "expect"), slices.Contains(names, "assert"):
		return statement
	case len(names) == 2 && (names[0] == "t" || names[0] == "st"):
		if !slices.Contains(strings.Fields("plan end test log comment diagnostic teardown after before skip todo timeout pass"), names[1]) {
			return statement
		}
	case slices.Contains(strings.Fields("ok equal strictEqual deepEqual deepStrictEqual notEqual throws rejects"), names[0]):
		return statement
	}
	return nil
}
