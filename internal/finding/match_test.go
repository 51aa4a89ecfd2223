package finding

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// review parses an answer, one finding to a line, and verifies it against src.
func review(tb testing.TB, src files, answer string) []Finding {
	tb.Helper()
	findings, err := ParseText("- " + strings.ReplaceAll(ticks(answer), "\n", "\n- "))
	if err != nil {
		tb.Fatal(err)
	}
	v := src.verifier()
	for i, f := range findings {
		findings[i] = v.Verify(f)
	}
	return findings
}

func dismissed(findings []Finding) []Record {
	records := make([]Record, len(findings))
	for i, f := range findings {
		records[i] = Record{Finding: f, State: Dismissed}
	}
	return records
}

// The cases are model-labelled. Every known finding has been dismissed.
func TestMatch(t *testing.T) {
	const (
		race      = "HIGH cart.go:4 total is read before the lock is taken"
		injection = "HIGH cart.go:12 SQL injection through name"
		leak      = "MED cart.go:13 rows is never closed"
		linkA     = "MED a.md:1 Dead link to ´one.md´: no such file"
		linkB     = "MED a.md:1 Dead link to ´two.md#x´: no such anchor"
	)
	page := "See [one](one.md) and [two](two.md#x).\n[three](three.md)\n"
	before := files{"cart.go": cart, "a.md": page, "b.md": "Other text.\nAnd [one](one.md).\n", "deps.txt": "flask\nrequests\n"}
	shifted, renamed := files{"cart.go": strings.Repeat("\n", 12) + cart}, files{"basket.go": cart}
	for _, c := range []struct {
		name, known, reported string
		now                   files // if not as before
		want                  []int
	}{
		{"verbatim", race, race, nil, []int{0}},
		{"shifted", race, "HIGH cart.go:16 total is read before the lock is taken", shifted, []int{0}},
		{"reworded", race, "HIGH cart.go:4 concurrent calls lose updates", nil, []int{0}},
		{"reworded with nothing in common", race, "HIGH cart.go:4 customers get charged too little", nil, []int{0}},
		{"shifted, reworded and downgraded", race, "LOW cart.go:16 data race on the sum", shifted, []int{0}},
		{"upgraded", "LOW cart.go:12 query is built by concatenation", injection, nil, []int{0}},
		{"a line off", race, "HIGH cart.go:5 the lock is taken after total is read", nil, []int{0}},
		{"shifted and two lines off", race, "MED cart.go:18 race: total is read outside the mutex", shifted, []int{0}},
		{"a line off and reworded", injection, "HIGH cart.go:13 unescaped input reaches the database", nil, []int{0}},
		{"the line was edited", race, race, files{"cart.go": edited("item.Price", "item.Cost()")}, []int{0}},
		{"renamed", race, "HIGH basket.go:4 data race on total", renamed, []int{0}},
		{"unverified, reworded", "MED gone.go:9 Missing timeout on the HTTP client", "MED gone.go:30 HTTP client has no timeout", nil, []int{0}},
		{"now with a line", "MED cart.go rows is never closed", leak, nil, []int{0}},
		{"no place", "LOW the project has no tests", "LOW there are no tests in the project", nil, []int{0}},
		{"in Chinese", "MED gone.go:1 读取总数之前没有加锁", "MED gone.go:1 读取总数前未加锁", nil, []int{0}},

		{"another problem on the next line", injection, leak, nil, []int{-1}},
		{"another kind of problem on the line", leak, "MED cart.go:13 the error is ignored", nil, []int{-1}},
		{"a dismissed nit hides no bug", "LOW cart.go:12 line is too long", injection, nil, []int{-1}},
		{"the same sentence on the next line", "MED cart.go:19 username is not validated", "MED cart.go:20 password is not validated", nil, []int{-1}},
		{"the same sentence about other code", "MED cart.go:13 error is ignored", "MED cart.go:26 error is ignored", nil, []int{-1}},
		{"the same line in another function", leak, "MED cart.go:25 rows is never closed", nil, []int{-1}},
		{"other code at the old line", "MED cart.go:13 error is ignored", "MED cart.go:13 error is ignored", shifted, []int{-1}},
		{"the same sentence in another file", linkA, "MED b.md:2 Dead link to ´one.md´: no such file", nil, []int{-1}},
		{"a copy of a file that is still there", race, leak + "\nHIGH b.go:4 total is read before the lock is taken", files{"cart.go": cart, "b.go": cart}, []int{-1, -1}},
		{"another link on the line", linkA, linkB, nil, []int{-1}},
		{"another link, unquoted", "MED a.md:1 link to one.md is dead", "MED a.md:1 link to two.md is dead", nil, []int{-1}},
		{"a link on the next line", linkA, "MED a.md:2 Dead link to ´three.md´: no such file", nil, []int{-1}},
		{"one word for another", "LOW deps.txt flask is not pinned to a version", "LOW deps.txt requests is not pinned to a version", nil, []int{-1}},
		{"unverified, in another file", "MED x.go:1 no timeout", "MED y.go:1 no timeout", nil, []int{-1}},
		{"unverified, another problem", "MED x.go:1 no timeout", "MED x.go:1 wrong status code", nil, []int{-1}},

		{"two links change places", linkA + "\n" + linkB, linkB + "\n" + linkA, nil, []int{1, 0}},
		{"a second problem on the line", race, "HIGH cart.go:4 the currency is wrong\nHIGH cart.go:4 total is read without the lock", nil, []int{-1, 0}},
		{"wording beats place", race, "HIGH cart.go:4 the currency is wrong\nHIGH cart.go:5 total is read before the lock is taken", nil, []int{-1, 0}},
		{"neighbours keep their own", "MED cart.go:19 not validated\nMED cart.go:20 not validated", "MED cart.go:20 not validated\nMED cart.go:19 not validated", nil, []int{1, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.now == nil {
				c.now = before
			}
			if got := Match(dismissed(review(t, before, c.known)), review(t, c.now, c.reported)); !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestMatchPrefersARecordThatIsNotFixed(t *testing.T) {
	found := review(t, files{"cart.go": cart}, "MED cart.go:13 rows is never closed")
	known := []Record{{Finding: found[0], State: Fixed}, {Finding: found[0], State: Dismissed}}
	if got := Match(known, found); got[0] != 1 {
		t.Errorf("got %v, want [1]", got)
	}
	if got := Match(nil, found); got[0] != -1 {
		t.Errorf("with nothing known, got %v", got)
	}
}

// deadLinks returns n findings that are all but the same, perLine to a line.
func deadLinks(n, perLine, shift int) []Finding {
	page := []string{strings.Repeat("\n", shift)}
	findings := make([]Finding, n)
	for i := range findings {
		page = append(page, fmt.Sprintf("[page](p%d.md)", i))
		if (i+1)%perLine == 0 {
			page = append(page, "\n")
		}
		findings[i] = Finding{File: "a.md", Line: shift + 1 + i/perLine, Summary: fmt.Sprintf("Dead link to `p%d.md`: no such file", i)}
	}
	v := files{"a.md": strings.Join(page, "")}.verifier()
	for i, f := range findings {
		findings[i] = v.Verify(f)
	}
	return findings
}

func TestMatchTellsACrowdApart(t *testing.T) {
	for _, perLine := range []int{1, 2, 300} {
		known, reported := dismissed(deadLinks(300, perLine, 0)[:200]), deadLinks(300, perLine, 77)[100:]
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(known), func(i, j int) { known[i], known[j] = known[j], known[i] })
		for r, k := range Match(known, reported) {
			if isKnown := r < 100; isKnown != (k >= 0) || isKnown && known[k].Summary != reported[r].Summary {
				t.Fatalf("%d to a line: %q was matched to record %d", perLine, reported[r].Summary, k)
			}
		}
		if got := Distinct(slices.Concat(reported, reported)); len(got) != len(reported) {
			t.Errorf("%d to a line: Distinct kept %d of %d", perLine, len(got), len(reported))
		}
	}
}

func TestDistinct(t *testing.T) {
	got := briefly(Distinct(review(t, files{"cart.go": cart}, `LOW cart.go:13 rows is never closed
MED cart.go:13 the error is ignored
HIGH ./cart.go:13 Rows are not closed.
LOW cart.go:25 rows is never closed`)))
	want := "HIGH|cart.go:13|rows is never closed\nMED|cart.go:13|the error is ignored\nLOW|cart.go:25|rows is never closed"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRank(t *testing.T) {
	upheld, refuted := Challenge{Outcome: Upheld}, Challenge{Outcome: Refuted}
	want := []Record{
		{Project: "z", Finding: Finding{Severity: High, Verified: true}, Challenge: upheld},
		{Finding: Finding{Severity: High, Verified: true}},
		{Finding: Finding{Severity: High}, Challenge: upheld},
		{Project: "a", Task: "a", Finding: Finding{Severity: Low, File: "a", Line: 9}},
		{Project: "a", Task: "a", Finding: Finding{Severity: Low, File: "a", Line: 10}},
		{Project: "a", Task: "a", Finding: Finding{Severity: Low, File: "b"}},
		{Project: "a", Task: "b", Finding: Finding{Severity: Low}},
		{Project: "b", Finding: Finding{Severity: Low}},
		{Finding: Finding{Severity: High, Verified: true}, Challenge: refuted},
	}
	for i := range want {
		want[i].ID = fmt.Sprint(i)
	}
	got := slices.Clone(want)
	slices.Reverse(got)
	Rank(got)
	if !slices.EqualFunc(got, want, func(a, b Record) bool { return a.ID == b.ID }) {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkMatch(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		known, reported := dismissed(deadLinks(n, 1, 0)), deadLinks(n, 1, 77)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Match(known, reported)
			}
		})
	}
}
