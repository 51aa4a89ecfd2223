package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/finding"
)

func TestAFindingFitsANarrowTerminal(t *testing.T) {
	var out strings.Builder
	Terminal{Out: &out, Width: 40}.Finding(finding.Record{
		ID: "f1", Task: "code_review", State: finding.New, Challenge: finding.Challenge{Outcome: finding.Upheld},
		Finding: finding.Finding{
			Severity: finding.High, File: "internal/db/cart.go", Line: 10, Verified: true,
			Summary: "total is read before the lock is taken", Fix: "Lock first.",
			Code: finding.Excerpt{FirstLine: 9, Lines: []string{"", "\ttotal := c.total + item.Price * item.Count"}},
		},
	})
	const want = `HIGH internal/db/cart.go:10
     f1 · code_review · new · upheld
     total is read before the lock is
     taken
      9 │
   > 10 │     total := c.total + item.P…
     Fix: Lock first.
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
