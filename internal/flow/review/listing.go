package review

import (
	"fmt"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
)

const (
	// contextLines is enough to hold most of the function around a change.
	contextLines = 15
	// maxLineBytes holds a paragraph that is written as one line.
	maxLineBytes = 2000
)

// listing is a file as the agent is shown it.
type listing struct {
	// Text is the numbered lines. It is empty if nothing differs.
	Text string `json:"text"`
	// Marked is true if Text shows changes, and false if it shows plain lines.
	Marked bool `json:"marked,omitempty"`
	// Cut is true if the rest did not fit. Reached is then the older text with the
	// listed changes applied, so that listing from it gives exactly the rest.
	Cut     bool   `json:"cut,omitempty"`
	Reached string `json:"reached,omitempty"`
}

// row is one line of a comparison. Number is its place in the newer text.
type row struct {
	op     diffmatchpatch.Operation
	number int
	text   string
}

// list shows how after differs from before, or all of it if there is no before, in
// about limit bytes. It goes over the limit rather than show no change at all.
func list(before, after string, limit int) listing {
	rows := compare(terminated(before), terminated(after))
	l := listing{Marked: before != ""}
	var out strings.Builder
	shownChange, previous := false, -1
	for _, i := range nearChanges(rows) {
		changed := rows[i].op != diffmatchpatch.DiffEqual
		if changed && shownChange && out.Len() >= limit {
			l.Cut, l.Reached = true, applyUpTo(rows, i)
			break
		}
		if i != previous+1 {
			out.WriteString("…\n")
		}
		out.WriteString(rows[i].format(l.Marked))
		shownChange, previous = shownChange || changed, i
	}
	if previous >= 0 && previous < len(rows)-1 {
		out.WriteString("…\n")
	}
	l.Text = out.String()
	return l
}

func terminated(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}

// compare gives up on the smallest difference after a second, and settles for a larger one.
func compare(before, after string) []row {
	diffs := []diffmatchpatch.Diff{{Type: diffmatchpatch.DiffInsert, Text: after}}
	if before != "" {
		differ := diffmatchpatch.New()
		a, b, lines := differ.DiffLinesToRunes(before, after)
		diffs = differ.DiffCharsToLines(differ.DiffMainRunes(a, b, false), lines)
	}
	var rows []row
	number := 0
	for _, diff := range diffs {
		for line := range strings.Lines(diff.Text) {
			if diff.Type != diffmatchpatch.DiffDelete {
				number++
			}
			rows = append(rows, row{op: diff.Type, number: number, text: line})
		}
	}
	return rows
}

// nearChanges returns the indexes of the changed rows and their context.
func nearChanges(rows []row) (indexes []int) {
	next := 0
	for i, r := range rows {
		if r.op == diffmatchpatch.DiffEqual {
			continue
		}
		for next = max(next, i-contextLines); next <= min(i+contextLines, len(rows)-1); next++ {
			indexes = append(indexes, next)
		}
	}
	return indexes
}

func applyUpTo(rows []row, end int) string {
	var out strings.Builder
	for i, r := range rows {
		dropped := diffmatchpatch.DiffInsert
		if i < end {
			dropped = diffmatchpatch.DiffDelete
		}
		if r.op != dropped {
			out.WriteString(r.text)
		}
	}
	return out.String()
}

// format puts a number or a mark first, so that no line of a file can pass for a
// line of the prompt.
func (r row) format(marked bool) string {
	line := strings.TrimSuffix(r.text, "\n")
	if len(line) > maxLineBytes {
		line = strings.ToValidUTF8(line[:maxLineBytes], "") + "…"
	}
	line = strings.ReplaceAll(line, "\r", " ")
	switch {
	case r.op == diffmatchpatch.DiffDelete:
		return "-\t" + line + "\n"
	case r.op == diffmatchpatch.DiffInsert && marked:
		return fmt.Sprintf("%d+\t%s\n", r.number, line)
	}
	return fmt.Sprintf("%d\t%s\n", r.number, line)
}
