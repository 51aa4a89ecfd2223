package finding

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nightshift/internal/text"
)

// ErrUnusable means that an answer is no review. It must not count as a clean one.
var ErrUnusable = errors.New("the answer is not a usable review")

const (
	maxAnswerBytes  = 1 << 20
	maxFindings     = 1000
	maxSummaryRunes = 300
	maxDetailRunes  = 4000
	maxPathBytes    = 1024
)

// ParseText reads the findings in an answer written as text. The usual form is
//
//   - HIGH `db/cart.go:41` — total is read before the lock is taken
//
// Every list item is a finding, Low if it has no label, and what is nested under
// it is its detail. Under a heading or an item that only names a file or a
// severity, the items inherit that. Prose, a heading or a table row is a finding
// if it has a label or a file and line. After "No findings", only what has a
// label counts.
//
// The error is [ErrUnusable] if the answer has no findings and does not say so,
// or is over 1 MiB or 1,000 findings. A summary is cut at 300 characters, a
// detail or a fix at 4,000.
func ParseText(answer string) ([]Finding, error) {
	if len(answer) > maxAnswerBytes {
		return nil, fmt.Errorf("%w: it is larger than 1 MiB; ask for less in the task's prompt", ErrUnusable)
	}
	answer = text.Decode([]byte(answer))
	var r reader
	findings := r.section(outline(answer), Finding{})
	switch {
	case len(findings) > maxFindings:
		return nil, fmt.Errorf("%w: it lists more than %d findings; ask for fewer in the task's prompt", ErrUnusable, maxFindings)
	case !slices.ContainsFunc(findings, func(f Finding) bool { return f.File != "" }) && excuse().MatchString(answer):
		return nil, fmt.Errorf("%w: the agent says that it could not do the work", ErrUnusable)
	case len(findings) == 0 && !r.allClear:
		return nil, fmt.Errorf(`%w: it neither lists findings nor says "No findings."`, ErrUnusable)
	}
	for i, f := range findings {
		findings[i] = finish(f)
	}
	return findings, nil
}

// reader turns an outline into findings. Their Severity stays 0 without a label.
type reader struct {
	allClear bool // somewhere the answer says that there is nothing to report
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
	if opensClean || endsClean || parent.verdict == clean {
		found = slices.DeleteFunc(found, func(f Finding) bool { return f.Severity == 0 })
	}
	return found
}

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
	if b.isGroup() {
		found := r.section(b, inherit(own, scope))
		// A bare label above plain text is the label of that text.
		explained := b.head.Summary == "" && own.Severity != 0 && len(b.children) > 0 && b.children[0].verdict == noVerdict
		if len(found) > 0 || !explained {
			return found
		}
	}
	f, strays := b.assemble(own)
	if !b.states(f, scope) {
		return r.section(b, scope)
	}
	found := []Finding{inherit(f, scope)}
	for _, stray := range strays {
		found = append(found, r.block(stray, scope)...)
	}
	return found
}

// isGroup reports whether b only introduces the findings under it.
func (b *block) isGroup() bool {
	described := slices.ContainsFunc(b.children, func(c *block) bool { return c.field.key != noKey && len(c.children) == 0 })
	switch {
	case b.head.Line > 0 && b.head.File != "" || described:
		return false
	case b.head.Summary == "":
		return b.head.Line == 0
	case b.kind == item && b.head.Severity != 0:
		return false
	}
	// A title, such as "Security": a group if there are findings under it.
	return slices.ContainsFunc(b.children, func(c *block) bool {
		if b.kind == item {
			return c.head.labelled()
		}
		return c.kind != continuation && c.head.standsAlone() && c.head.Summary != "" || c.kind == heading && !b.head.labelled()
	})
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
	if scope.File != "" && f.Line == 0 || f.File == "" {
		f.File = cmp.Or(scope.File, f.File)
	}
	return f
}

// finish fills in the defaults and applies the limits.
func finish(f Finding) Finding {
	f.Severity = cmp.Or(f.Severity, Low)
	if f.File == "" {
		f.Line = 0
	}
	if short := cut(f.Summary, maxSummaryRunes); short != f.Summary {
		f.Summary, f.Detail = short, strings.TrimSpace(f.Summary+"\n"+f.Detail)
	}
	f.Summary = cmp.Or(f.Summary, "(no description)")
	f.Detail, f.Fix = cut(f.Detail, maxDetailRunes), cut(f.Fix, maxDetailRunes)
	return f
}
