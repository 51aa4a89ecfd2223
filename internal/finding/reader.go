package finding

import (
	"cmp"
	"slices"
	"strings"
)

// reader turns an outline into findings. Their Severity stays 0 without a label.
type reader struct {
	allClear bool // somewhere the answer says that there is nothing to report
	labelled bool // a finding with a label has been read
}

// section reads the blocks under parent, which inherit from scope.
func (r *reader) section(parent *block, scope Finding) []Finding {
	blocks := parent.children
	if len(blocks) == 0 {
		return nil
	}
	var found []Finding
	for _, b := range blocks {
		found = append(found, r.block(b, scope)...)
	}
	// Next to "No findings", a plain list says what was looked at.
	last := blocks[len(blocks)-1]
	opensClean := blocks[0].verdict == clean
	endsClean := last.verdict == clean && last.kind == paragraph && !slices.ContainsFunc(found, func(f Finding) bool { return f.Line > 0 })
	isClean := opensClean || endsClean || parent.verdict == clean
	// Remarks are left out only beside real findings, so they cannot make an answer clean.
	isAside := r.labelled && parent.kind == heading && asideTitle().MatchString(parent.head.Summary)
	return slices.DeleteFunc(found, func(f Finding) bool { return f.Severity == 0 && (isClean || isAside && f.Line == 0) })
}

// asideTitle heads remarks on the review itself.
var asideTitle = lazyRegexp(`(?i)^(?:summary|conclusion|strengths|files (?:reviewed|checked|read)|what I (?:reviewed|checked|read)):?$`)

func (r *reader) block(b *block, scope Finding) []Finding {
	if b.kind == code {
		return nil
	}
	if b.verdict != noVerdict {
		r.allClear = true
		return r.section(b, scope)
	}
	own := b.head.Finding
	if b.head.loose && b.kind != item {
		own.Severity, own.Summary = 0, tidy(b.text)
	}
	if b.isGroup(scope) {
		shared := Finding{Severity: own.Severity}
		if b.kind == heading || b.head.placeLeads || strings.HasSuffix(b.text, ":") {
			shared.File = own.File
		}
		found := r.section(b, inherit(shared, scope))
		// A bare label above plain text is the label of that text.
		if len(found) > 0 || own.Severity == 0 || len(b.children) == 0 || b.children[0].verdict != noVerdict {
			return found
		}
	}
	f, strays := b.assemble(own)
	if !b.states(f, scope) {
		return r.section(b, scope)
	}
	found := []Finding{inherit(f, scope)}
	r.labelled = r.labelled || found[0].Severity != 0
	for _, stray := range strays {
		found = append(found, r.block(stray, scope)...)
	}
	return found
}

// isGroup reports whether b only introduces the findings under it.
func (b *block) isGroup(scope Finding) bool {
	has := func(is func(*block) bool) bool { return slices.ContainsFunc(b.children, is) }
	switch {
	case b.head.Line > 0, b.kind == tableRow, b.field.key != noKey && has(isField):
		return false
	case b.head.Summary == "":
		return len(b.children) == 0 && (b.head.Severity == 0 || b.head.File == "") ||
			len(b.children) > 0 && (b.children[0].kind != continuation || b.children[0].head.standsAlone())
	case b.kind == item:
		return b.head.Severity == 0 && !has(isField) && has((*block).isFinding) // such as "Security"
	case b.kind == heading && !b.head.labelled() && scope.Severity == 0 && !b.isTitle():
		return true
	}
	return has((*block).isFinding) || !b.head.labelled() && has(func(c *block) bool { return c.kind == heading && c.isTitle() })
}

func isField(b *block) bool { return b.field.key != noKey }

// isFinding reports whether b would be a finding wherever it stood.
func (b *block) isFinding() bool {
	return b.kind == tableRow || b.kind != continuation && b.head.standsAlone() && b.head.Summary != "" && b.field.key != summaryKey
}

// isTitle reports whether a heading could name one problem, rather than a part
// of the answer. The parts have headings of a high level, or of one word.
func (b *block) isTitle() bool {
	return numbering().MatchString(b.text) || b.rank > 1 && b.describedByFields() || b.rank > 2 && strings.Contains(b.head.Summary, " ")
}

// describedByFields reports whether the fields under b are those of one finding.
func (b *block) describedByFields() bool {
	var seen [fixKey + 1]int
	for _, c := range b.children {
		seen[c.field.key]++
	}
	return seen[severityKey] <= 1 && seen[placeKey] <= 1 && seen[severityKey]+seen[placeKey] > 0
}

// states reports whether b, which reads as f, is meant as a finding.
func (b *block) states(f, scope Finding) bool {
	placed := f.Line > 0 && cmp.Or(f.File, scope.File) != ""
	switch {
	case f.Summary == "":
		return placed || b.kind == item && f.Severity != 0 && f.File != ""
	case b.kind == item:
		return true
	case b.kind == heading:
		return f.Severity != 0 || scope.Severity != 0 || placed
	default:
		return f.Severity != 0 || placed
	}
}

func inherit(f, scope Finding) Finding {
	f.Severity = cmp.Or(f.Severity, scope.Severity)
	f.File = cmp.Or(f.File, scope.File)
	return f
}
