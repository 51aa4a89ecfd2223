package syntax

import "strings"

// String spells c in a form that formatters do not change: it has no comments, and
// one spelling for white space, quotes and trailing separators.
func (c Code) String() string {
	var out strings.Builder
	c.spell(&out)
	return out.String()
}

func (c Code) spell(out *strings.Builder) {
	for i, n := range c {
		switch {
		case n.Is(";"), n.Is(",") && i == len(c)-1:
		case n.Kind == String:
			out.WriteString(`"` + n.Text + `"`)
		case n.Kind >= List:
			out.WriteString(n.Text)
			n.Kids.spell(out)
			out.WriteString(closerOf(n.Text))
		default:
			if n.Kind != Punct && i > 0 && (c[i-1].Kind == Word || c[i-1].Kind == Number) {
				out.WriteByte(' ')
			}
			out.WriteString(n.Text)
		}
	}
}

func closerOf(opener string) string {
	switch opener {
	case "(":
		return ")"
	case "[":
		return "]"
	default:
		return "}"
	}
}
