package finding

import (
	"cmp"
	"strings"
)

// assembly collects one finding from a block and all that is under it.
type assembly struct {
	Finding
	detail, fix []string
	strays      []*block // findings in their own right that were nested in this one
}

// assemble completes head, which is what b's own line says.
func (b *block) assemble(head Finding) (Finding, []*block) {
	a := assembly{Finding: head}
	if b.field.key == summaryKey {
		a.Summary = readHeadline(b.field.value).Summary
	}
	children := b.children
	if b.kind == paragraph && !b.head.standsAlone() {
		children = a.unwrap(children)
	}
	for _, child := range children {
		if child.straysFrom(b) {
			a.strays = append(a.strays, child)
		} else {
			a.add(child, &a.detail)
		}
	}
	if a.Summary == "" && len(a.detail) > 0 && !fencePattern().MatchString(strings.TrimSpace(a.detail[0])) {
		first := strings.TrimSpace(a.detail[0])
		a.Summary, a.detail = tidy(first[len(bulletPattern().FindString(first)):]), a.detail[1:]
	}
	a.Detail = dedent(a.detail)
	a.Fix = strings.TrimSpace(a.Fix + "\n" + dedent(a.fix))
	if a.Line == 0 && (b.kind != paragraph || a.Severity != 0) { // else b may only introduce a list
		if ref, _ := findReference(a.Detail); ref.line > 0 && cmp.Or(a.File, ref.file) == ref.file {
			a.File, a.Line = ref.file, ref.line
		}
	}
	return a.Finding, a.strays
}

// straysFrom reports whether b is too plainly a finding to be parent's detail.
func (b *block) straysFrom(parent *block) bool {
	return b.field.key == noKey && b.head.labelled() && (b.head.Line > 0 || parent.kind != item && b.kind != continuation)
}

// unwrap joins the lines of a prose paragraph, and returns the blocks after them.
func (a *assembly) unwrap(children []*block) []*block {
	lines := []string{a.Summary}
	for len(children) > 0 && children[0].kind == continuation && children[0].field.key == noKey {
		if head := children[0].head; a.Line == 0 && head.Line > 0 {
			a.File, a.Line = cmp.Or(head.File, a.File), head.Line
		}
		lines, children = append(lines, children[0].text), children[1:]
	}
	a.Summary = strings.TrimSpace(strings.Join(lines, " "))
	return children
}

// add takes b as a field if it is one, and else as more lines of to.
func (a *assembly) add(b *block, to *[]string) {
	switch filled := b.field.fill(&a.Finding); {
	case b.field.key == fixKey && (filled || b.field.value == ""):
		to = &a.fix
	case !filled && b.raw != "" || b.kind == code:
		*to = append(*to, b.raw)
	}
	for _, child := range b.children {
		a.add(child, to)
	}
}

// dedent joins lines without the indentation that they all share.
func dedent(lines []string) string {
	margin := maxDetailRunes
	for _, line := range lines {
		if line != "" {
			margin = min(margin, len(line)-len(strings.TrimLeft(line, " \t")))
		}
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(line[min(margin, len(line)):] + "\n")
	}
	return strings.TrimSpace(out.String())
}
