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
