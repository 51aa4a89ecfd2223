package report

import (
	"cmp"
	"fmt"
	"strings"

	"nightshift/internal/check"
	"nightshift/internal/text"
)

// Round is one run of `nightshift check`.
type Round struct {
	Number int `json:"round"`
	// Of is zero if there is no end to them.
	Of     int    `json:"-"`
	Check  string `json:"check"`
	Source string `json:"check_source"`
	check.Result
	// Why explains a failure.
	Why string `json:"why,omitempty"`
	Log string `json:"log"`
}

// Round shows a pass in a line, and a failure with the part of the log that matters.
func (t Terminal) Round(r Round) {
	name := ""
	if r.Of != 1 {
		name = strings.TrimSuffix(fmt.Sprintf("round %d/%d", r.Number, r.Of), "/0") + ": "
	}
	if r.Passed {
		t.hang(name, "passed in "+text.Duration(r.Took)+": "+checkInBrief(r.Check, r.Source), green)
		return
	}
	t.printf("%s\n\n", text.Terminal(strings.TrimSpace(cmp.Or(r.Excerpt, "(no output)"))))
	t.hang(name, r.Why+". The whole log is "+r.Log, red)
}
