package survey

import (
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// record adds the facts of a statement, but for those in its blocks.
func (w *walker) record(statement syntax.Code, at place) {
	w.bind(statement)
	names, length := statement.Callee()
	byHelper := len(names) > 0 && w.asserting[names[len(names)-1]] && (statement.At(length).Opens("(") || statement.At(length).Is("!"))
	if core := w.file.Language.Assertion(statement); core != nil {
		w.recordAssertion(core, names, at)
	} else if byHelper || isCheckCall(statement, names, length) {
		w.recordAssertion(statement, names, at)
	} else if variable, value := assignment(statement); variable != "" {
		w.recordAssignment(statement, variable, value, at)
	} else if !isIncidental(statement, names) {
		code := w.strip(statement, w.Role == lang.Test || at.depth == 0, "", at)
		if w.Role == lang.Test && !isControl(statement) && hasLiteral(code) {
			w.facts = append(w.facts, fact{kind: input, code: code, whole: statement, guards: at.guards})
		}
	}
}

// isCheckCall recognises by its name a helper from another file.
func isCheckCall(statement syntax.Code, names []string, length int) bool {
	return len(names) > 0 && statement.At(length).Opens("(") && len(statement) == length+1 &&
		(len(names) == 1 || names[0] == "self") && containsAny(names[len(names)-1], "assert", "check", "verify", "expect")
}

// isIncidental recognises what only names, logs, waits or loads.
func isIncidental(statement syntax.Code, names []string) bool {
	if len(names) > 0 && slices.Contains(strings.Fields("Run test it Log Logf Skip Skipf skip log print println eprintln Println Printf plan assertions"), names[len(names)-1]) &&
		!statement.Last().Kids.At(0).Opens("{") {
		return true
	}
	return statement[0].Is("import", "from", "use", "type", "def", "fn", "function", "func", "class") || statement.Index("require", "subTest") >= 0 ||
		containsAny(strings.Join(names, " "), "sleep", "timeout")
}

func containsAny(name string, parts ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

func namesExpectation(name string) bool {
	return name == "exp" || containsAny(name, "want", "expect", "golden")
}

func (w *walker) recordAssertion(core syntax.Code, names []string, at place) {
	w.assertions++
	if len(core) == 1 && at.conditional {
		return // a bare failure, whose condition is the fact
	}
	// A list given to a helper is its cases, while one given to a comparison is what is expected.
	hasCases := len(names) == 1 && !isControl(core) && !containsAny(names[0], "assert", "expect", "eq", "same", "match", "require", "compare")
	f := fact{kind: assertion, code: w.strip(core, hasCases, "", at), whole: core, guards: at.guards}
	own := core[:max(0, core.Index(":="))].Words() // as in: if got := f(); got != want
	for run, i := range f.code.Walk() {
		if feed := w.assigned[run[i].Text] - 1; feed >= 0 && run[i].Kind == syntax.Word && !run.At(i-1).Is(".") && own[run[i].Text] == 0 {
			f.feeds = append(f.feeds, feed)
			if w.Role == lang.Test {
				w.facts[feed].kind = input
			}
		}
	}
	w.facts = append(w.facts, f)
}

// assignment is the first variable that a statement sets, and the value.
func assignment(statement syntax.Code) (variable string, value syntax.Code) {
	at := statement.Index("=", ":=")
	if at < 1 || isControl(statement) || statement.Index("require", "import", "type") >= 0 {
		return "", nil
	}
	for run, i := range statement[:at].Walk() {
		if run[i].Kind == syntax.Word && !run[i].Is("const", "let", "var", "mut", "static", "export", "pub", "_") && !run.At(i+1).Is(".") {
			return run[i].Text, statement[at+1:]
		}
	}
	return "", nil
}

func (w *walker) recordAssignment(statement syntax.Code, variable string, value syntax.Code, at place) {
	inScope := w.Role == lang.Test || at.depth == 0
	code := w.strip(value, inScope && !namesExpectation(variable), "", at)
	f := fact{code: append(syntax.Code{{Kind: syntax.Word, Text: variable}}, code...), whole: statement, guards: at.guards}
	if namesExpectation(variable) || w.Role == lang.Test && hasLiteral(code) || at.depth == 0 && len(code) == 1 && hasLiteral(code) {
		f.kind = input
	}
	if containsAny(variable, "timeout") {
		f.kind = setup
	}
	w.facts = append(w.facts, f)
	w.shadowed = append(w.shadowed, binding{variable, w.assigned[variable]})
	w.assigned[variable] = len(w.facts)
}

// recordHeader keeps the condition or range under which assertions are made.
func (w *walker) recordHeader(statement syntax.Code, at place) {
	header := statement[:len(statement)-1]
	if w.file.Language.Assertion(statement) == nil && !header[0].Is("with", "catch", "except") {
		cases := walker{unit: &unit{file: w.file}} // the rows are recorded already
		w.facts = append(w.facts, fact{kind: input, code: cases.strip(header, true, "", at), whole: header, guards: at.guards})
	}
}

// bind notes the variables that a statement declares.
func (w *walker) bind(statement syntax.Code) {
	declared := statement[:max(0, statement.Index("=", ":="))]
	if statement[0].Is("for") {
		if declared = statement[:max(0, statement.Index("in", ":="))]; statement.At(1).Opens("(") && len(declared) == 0 {
			declared = statement[1].Kids[:max(0, statement[1].Kids.Index("of", "in", "="))]
		}
	}
	for run, i := range declared.Walk() {
		if run[i].Kind == syntax.Word && !run.At(i-1).Is(".") {
			w.bound[run[i].Text] = true
		}
	}
	if at := statement.Index("as"); at >= 0 {
		w.bound[statement.At(at+1).Text] = true
	}
}

// strip is code without its blocks. If tables is set, it is also without its tables,
// whose rows are recorded.
func (w *walker) strip(code syntax.Code, tables bool, label string, at place) syntax.Code {
	code = slices.Clone(code)
	for i, n := range code {
		switch {
		case n.Kind == syntax.Block, n.Opens("{") && code.At(i-1).Is("struct", "interface"):
			code[i].Kids = nil
		case tables && isTable(code, i):
			code[i].Kids = nil
			for _, item := range n.Kids.Split(",") {
				w.recordRow(item, label, at)
			}
		case n.Kind == syntax.List:
			code[i].Kids = w.strip(n.Kids, tables, label, at)
		}
	}
	return code
}

// isTable tells a literal from an index, a call's arguments and mere parentheses.
func isTable(code syntax.Code, i int) bool {
	n, prev := code[i], code.At(i-1)
	follows := prev.Kind != syntax.Punct && !prev.Is("in", "of", "return", "each")
	return n.Opens("{") || n.Opens("[") && !follows || n.Opens("(") && !follows && !prev.Is("!", ">") && n.Kids.Index(",") >= 0 && !code.At(i+1).Is("=>")
}

func (w *walker) recordRow(item syntax.Code, label string, at place) {
	if len(item) == 3 && item[1].Is(":") && item[2].Opens("[") && !namesExpectation(item[0].Text) {
		w.strip(item[2:], true, label+item[0].Text+" ", at)
		return
	}
	code := w.strip(item, false, "", at)
	if cells := &code[len(code)-1].Kids; w.file.Language.Dialect() == syntax.Go && cells.At(0).Is("name", "desc", "description", "title") &&
		cells.At(2).Kind == syntax.String {
		*cells = (*cells)[3:] // the subtest's name
	}
	w.facts = append(w.facts, fact{kind: row, code: code, whole: item, label: label, guards: at.guards})
}

func hasLiteral(code syntax.Code) bool {
	for run, i := range code.Walk() {
		if n := run[i]; n.Kind == syntax.String || n.Kind == syntax.Number || n.Is("true", "false", "True", "False") {
			return true
		}
	}
	return false
}
