package mutate

import (
	"strconv"
	"strings"

	"nightshift/internal/proof/syntax"
)

// expression adds the mutants of single tokens, and goes on into blocks.
func (m *mutator) expression(code syntax.Code, inFunction bool) {
	for i, n := range code {
		switch {
		case n.Kind == syntax.Block:
			m.block(n.Kids, inFunction || code.At(i-1).Is("=>") || code.At(i-1).Opens("(") && m.Dialect == syntax.JavaScript)
		case n.Opens("[") && code.At(i-1).Is("#"):
		case n.Kind == syntax.List:
			m.expression(n.Kids, inFunction)
		case n.Is("=>") && m.Dialect == syntax.JavaScript && i+1 < len(code) && code[i+1].Kind != syntax.Block:
			m.result(code[i+1 : min(len(code), i+200)].Split(",")[0])
		default:
			if text := m.opposite(code, i); text != "" {
				m.replace(code[i:i+1], text, "`"+brief(m.text(code[i:i+1]))+"` made `"+brief(text)+"`")
			}
		}
	}
}

func brief(text string) string {
	if len(text) > 30 || strings.Contains(text, "\n") {
		return "…"
	}
	return text
}

// opposite is a token that fits where this one stands, and means something else.
func (m *mutator) opposite(code syntax.Code, i int) string {
	n := code[i]
	switch n.Kind {
	case syntax.Number:
		if value, err := strconv.ParseInt(n.Text, 0, 32); err == nil && !code.At(i-1).Is(".") {
			return strconv.FormatInt(value+1, 10)
		}
		return ""
	case syntax.String:
		spelled := m.text(code[i : i+1])
		isKey := code.At(i+1).Is(":") && !code.At(i-1).Is("case", "==", "?")
		if at := strings.IndexAny(spelled, "\"'`"); at >= 0 && spelled[0] != '/' && !isKey && !n.Leads && (spelled[at] != '\'' || m.Dialect == syntax.Python || m.Dialect == syntax.JavaScript) {
			if strings.HasPrefix(spelled[at:], strings.Repeat(spelled[at:at+1], 3)) {
				at += 2
			}
			return spelled[:at+1] + "~" + spelled[at+1:]
		}
		return ""
	default:
		// Without spaces around them, some of these are signs, pointers or type arguments.
		if n.Is("<", ">", "+", "-", "*", "/", "%", "||") && (!n.Spaced || !code.At(i+1).Spaced || code.At(i-1).Kind == syntax.Punct) {
			return ""
		}
		pairs := strings.Fields("== != != == === !== !== === < >= >= < > <= <= > && || || && + - - + * + / * % * += -= -= += true false false true True False False True and or or and min max max min")
		for p := 0; p < len(pairs); p += 2 {
			if pairs[p] == n.Text && (!n.Is("min", "max") || code.At(i+1).Opens("(")) {
				return pairs[p+1]
			}
		}
		return ""
	}
}
