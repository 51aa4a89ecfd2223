// Package rust reads and runs Rust's tests, also those inside the file that they test.
package rust

import (
	"path"
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// Language is Rust.
type Language struct{}

// Dialect implements [lang.Language].
func (Language) Dialect() syntax.Dialect { return syntax.Rust }

// IsTest implements [lang.Language].
func (Language) IsTest(name string) bool {
	stem := "_" + strings.TrimSuffix(path.Base(name), ".rs")
	return strings.HasSuffix(stem, "_tests") || strings.HasSuffix(stem, "_test")
}

// item is a declaration at the level of a module.
type item struct {
	whole      syntax.Code
	attributes []syntax.Code
	// rest follows the attributes.
	rest syntax.Code
}

// items keeps each item's semicolon, so that it spans all of its text.
func items(module syntax.Code) []item {
	var all []item
	for start, i := 0, 1; i <= len(module); i++ {
		if i < len(module) && !module[i].Leads {
			continue
		}
		it := item{whole: module[start:i], rest: module[start:i]}
		for it.rest.At(0).Is("#") && it.rest.At(1).Opens("[") {
			it.attributes, it.rest = append(it.attributes, it.rest[1].Kids), it.rest[2:]
		}
		all, start = append(all, it), i
	}
	return all
}

// named is the name after keyword, if the item is of that kind.
func (it item) named(keywords ...string) string {
	if at := it.rest.Index(keywords...); at >= 0 && it.rest.At(at+1).Kind == syntax.Word {
		return it.rest[at+1].Text
	}
	return ""
}

func (it item) isModule() bool { return it.named("mod") != "" && it.rest.Last().Kind == syntax.Block }

func (it item) isTest() bool {
	return it.named("fn") != "" && slices.ContainsFunc(it.attributes, func(attribute syntax.Code) bool {
		names, _ := attribute.Callee()
		return len(names) > 0 && slices.Contains([]string{"test", "rstest", "test_case", "quickcheck"}, names[len(names)-1])
	})
}

func (it item) onlyInTests() bool {
	return it.isTest() || slices.ContainsFunc(it.attributes, func(attribute syntax.Code) bool {
		spelled := attribute.String()
		return spelled == "cfg(test)" || strings.HasPrefix(spelled, "cfg(all(") && attribute.At(1).Kids.At(1).Kids.Index("test") >= 0
	})
}

func conditionsOf(attributes ...syntax.Code) []string {
	var conditions []string
	for _, attribute := range attributes {
		excuses := attribute.Has("ignore", "should_panic")
		if spelled := attribute.String(); excuses || attribute.At(0).Is("cfg") && spelled != "cfg(test)" {
			conditions = append(conditions, "#["+spelled+"]")
		}
	}
	return conditions
}

// Outline implements [lang.Language].
func (Language) Outline(_, _ string, code syntax.Code, inTest bool) lang.Outline {
	return outline(code, "", nil, inTest)
}

func outline(module syntax.Code, scope string, conditions []string, inTest bool) lang.Outline {
	var out lang.Outline
	for _, it := range items(module) {
		marked := slices.Concat(conditions, conditionsOf(it.attributes...))
		switch {
		case it.isModule():
			body := it.rest.Last()
			inner := outline(body.Kids, strings.TrimPrefix(scope+"::"+it.named("mod"), "::"), marked, inTest || it.onlyInTests())
			out.Units = append(out.Units, inner.Units...)
			if body.Kids = inner.Source; !inTest && !it.onlyInTests() {
				out.Source = append(append(out.Source, it.whole[:len(it.whole)-1]...), body)
			}
		case !inTest && !it.onlyInTests():
			out.Source = append(out.Source, it.whole...)
		case it.isTest():
			out.Units = append(out.Units, lang.Unit{Role: lang.Test, Scope: scope, Name: it.named("fn"), Body: testBody(it), Conditions: marked})
		case it.named("mod") != "":
			// The tests of a module in another file run only while it is declared.
			out.Units = append(out.Units, lang.Unit{Role: lang.Mount, Scope: scope, Name: it.named("mod"), Conditions: marked})
		case it.rest.Index("use") < 0:
			out.Units = append(out.Units, lang.Unit{Scope: scope, Name: sharedName(it), Body: it.whole})
		}
		if it.rest.At(0).Is("#") { // #![...] holds for what follows.
			conditions = slices.Concat(conditions, conditionsOf(it.rest.Last().Kids))
		}
	}
	return out
}

func sharedName(it item) string {
	if it.rest.At(0).Is("macro_rules") {
		return it.rest.At(2).Text
	}
	return it.named("fn", "const", "static", "struct", "enum")
}

// testBody has a statement for each attribute that holds a case or expects a panic.
func testBody(test item) syntax.Code {
	var body syntax.Code
	for _, attribute := range test.attributes {
		if attribute.At(0).Is("case", "test_case", "should_panic") {
			body = append(body, attribute...)
			body[len(body)-len(attribute)].Leads = true
		}
	}
	return append(body, test.rest.Last().Kids...)
}

// Assertion counts any macro that stands as a statement, but for those that only print.
func (Language) Assertion(statement syntax.Code) syntax.Code {
	names, length := statement.Callee()
	if statement[0].Is("should_panic") {
		return statement
	}
	if len(names) == 0 || !statement.At(length).Is("!") || len(statement) != length+2 {
		return nil
	}
	switch names[len(names)-1] {
	case "println", "eprintln", "print", "eprint", "dbg", "vec", "format", "write", "writeln", "todo":
		return nil
	case "assert":
		return withoutMessage(statement, 1)
	case "assert_eq", "assert_ne":
		return withoutMessage(statement, 2)
	default:
		return statement
	}
}

func withoutMessage(call syntax.Code, compared int) syntax.Code {
	call = slices.Clone(call)
	arguments := &call[len(call)-1].Kids
	for i, n := range *arguments {
		if !n.Is(",") {
			continue
		}
		if compared--; compared <= 0 && arguments.At(i+1).Kind == syntax.String {
			*arguments = (*arguments)[:i]
			break
		}
	}
	return call
}
