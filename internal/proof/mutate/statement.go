package mutate

import (
	"path"
	"slices"
	"strings"

	"nightshift/internal/proof/syntax"
)

// statement adds the mutants of a whole statement within a function.
func (m *mutator) statement(statement syntax.Code) {
	names, length := statement.Callee()
	switch {
	case statement[0].Is("if", "elif") || statement[0].Is("else") && statement.At(1).Is("if"):
		m.negate(statement[statement.Index("if", "elif")+1:])
	case statement[0].Is("return", "yield"):
		if len(statement) > 1 {
			m.result(statement[1:])
		}
	case len(names) == 0, statement[0].Is("assert", "raise", "throw", "panic"):
	case statement.At(length).Is("=", "+=", "-=", "|=", "++", "--"), statement.At(length).Opens("[") && statement.At(length+1).Is("="),
		statement.At(length).Opens("(") && statement.Last().Opens("(") && (m.Dialect != syntax.Rust || strings.HasPrefix(m.After[statement.Last().End:], ";")):
		nothing := "{}"
		if m.Dialect == syntax.Python {
			nothing = "pass"
		}
		m.replace(statement, nothing, "a statement left out")
	}
}

// negate inverts the condition that rest starts with.
func (m *mutator) negate(rest syntax.Code) {
	end := slices.IndexFunc(rest, func(n syntax.Node) bool { return n.Kind == syntax.Block })
	format := "!(%)"
	switch m.Dialect {
	case syntax.Python:
		end, format = rest.Index(":"), "not (%)"
	case syntax.JavaScript, syntax.Lines:
		end, format = min(1, len(rest)), "(!%)"
	default:
	}
	if end < 1 || rest[0].Is("let") {
		return
	}
	if condition := rest[rest[:end].Index(";")+1 : end]; len(condition) > 0 {
		m.replace(condition, strings.Replace(format, "%", m.text(condition), 1), "a condition inverted")
	}
}

// result alters a value by its type at run time, and leaves alone one that it cannot
// alter without taking it away.
func (m *mutator) result(value syntax.Code) {
	var alter string
	switch m.Dialect {
	case syntax.Python:
		alter = `(lambda v: (not v) if isinstance(v, bool) else v + 1 if isinstance(v, (int, float)) else v + "~" if isinstance(v, str) else ` +
			`v + b"~" if isinstance(v, bytes) else v[1:] if type(v) in (list, tuple) else type(v)() if type(v) in (dict, set) else v)`
	case syntax.JavaScript:
		parameter := "v"
		if strings.Contains(path.Ext(m.Path), "ts") {
			parameter = "v: any"
		}
		alter = "((" + parameter + `) => typeof v === "boolean" ? !v : typeof v === "number" ? v + 1 : typeof v === "string" ? v + "~" : ` +
			`Array.isArray(v) ? v.slice(1) : v && v.constructor === Object ? {} : v)`
	default:
		return
	}
	m.replace(value, alter+"(("+m.text(value)+"))", "a result altered")
}

// emptyFunction has a function of a compiled language return zero values at once.
func (m *mutator) emptyFunction(definition syntax.Code) {
	body := definition.Last()
	var early string
	switch {
	case m.Dialect == syntax.Rust && definition.Index("fn") >= 0:
		early = "return Default::default();"
	case m.Dialect == syntax.Go && definition[0].Is("func"):
		early = "return " + strings.Join(m.zeroResults(definition[:len(definition)-1]), ", ")
	default:
		return
	}
	opening := syntax.Code{{Line: body.Line, Start: body.Start, End: body.Start + 1}}
	m.replace(opening, "{ if true { "+early+" };", "a function that returns at once")
}

func (m *mutator) zeroResults(signature syntax.Code) []string {
	from := 2
	if signature.At(1).Opens("(") {
		from = 3 // after a receiver and the name
	}
	rest := signature[min(from, len(signature)):]
	results := rest[slices.IndexFunc(rest, func(n syntax.Node) bool { return n.Opens("(") })+1:]
	if len(results) == 1 && results[0].Opens("(") {
		results = results[0].Kids
	}
	var zeros []string
	for _, result := range results.Split(",") {
		if len(result) > 1 && result[0].Kind == syntax.Word && result[1].Spaced && !result[0].Is("chan") {
			return nil // Named results are zero already.
		}
		zeros = append(zeros, "*new("+m.text(result)+")")
	}
	return zeros
}
