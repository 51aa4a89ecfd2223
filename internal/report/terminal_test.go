package report

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/store"
	"nightshift/internal/text"
)

func TestWrappingKeepsEveryWordAndTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	choices := []string{"a", "cart", "購物車", "e\u0301te\u0301", "internal/shop/cart.go", "`git", "log`,", "\n"}
	for range 500 {
		var prose []string
		for range random.IntN(30) {
			prose = append(prose, choices[random.IntN(len(choices))])
		}
		limit, whole := 5+random.IntN(40), strings.Join(prose, " ")
		wrapped := wrap(whole, limit)
		if !slices.Equal(strings.Fields(wrapped), strings.Fields(whole)) {
			t.Fatalf("wrap(%q, %d) = %q", whole, limit, wrapped)
		}
		for line := range strings.SplitSeq(wrapped, "\n") {
			if columns(line) > limit && len(strings.Fields(line)) > 1 {
				t.Fatalf("wrap(%q, %d) has the line %q", whole, limit, line)
			}
		}
	}
}

func TestACommandCanBeCopiedFromOneLine(t *testing.T) {
	if got := wrap("to mend it, run `codex login` again", 24); got != "to mend it, run\n`codex login` again" {
		t.Errorf("wrapped as %q", got)
	}
}

func TestClipCountsColumns(t *testing.T) {
	for whole, want := range map[string]string{"carts": "carts", "baskets": "bask…", "購物車": "購物…"} {
		if got := clip(whole, 5); got != want {
			t.Errorf("clip(%q) = %q, want %q", whole, got, want)
		}
	}
}

func TestJobsFitTheScreenWithOrWithoutColour(t *testing.T) {
	now := time.Date(2026, time.March, 3, 9, 0, 0, 0, time.UTC)
	jobs := []Job{
		{ID: 12, Project: "購物車", Title: "code_review", State: store.Waiting, Reason: "claude: out of quota", CreatedAt: now, WakeAt: now.Add(time.Hour)},
		{ID: 9, Project: "customer-portal", Title: "security_audit", State: store.Done, Reason: "no files", CreatedAt: now.Add(-24 * time.Hour)},
	}
	const want = `j12  09:00            購物車 · code_review              waiting
      claude: out of quota; waits until 10:00
j9   Mon Mar 2 09:00  customer-portal · security_audit  done     no files
`
	for _, color := range []bool{false, true} {
		var out strings.Builder
		Terminal{Out: &out, Color: color, Width: 80, Now: now}.Jobs(jobs)
		if diff := cmp.Diff(want, text.Terminal(out.String())); diff != "" || color != strings.Contains(out.String(), "\x1b[") {
			t.Errorf("colour %t (-want +got):\n%s", color, diff)
		}
	}
}
