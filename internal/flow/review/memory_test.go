//go:build unix

package review_test

import (
	"strings"
	"testing"

	"nightshift/internal/agent"
	"nightshift/internal/testkit/clitest"
	"nightshift/internal/testkit/gittest"
)

var mended = strings.Replace(cart, "\ttotal := c.total + item.Price\n\tc.mu.Lock()\n\tc.total = total\n", "\tc.mu.Lock()\n\tc.total += item.Price\n", 1)

// item is a finding in a structured answer.
type item struct {
	Severity string `json:"severity"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	Fix      string `json:"fix"`
	KnownID  string `json:"known_id"`
}

func answer(findings []item, resolved ...string) clitest.Reply {
	return clitest.Reply{JSON: map[string]any{"findings": append([]item{}, findings...), "resolved": resolved, "blocked": "N/A"}}
}

// shopWithRace has been reviewed once, and remembers the race as f1.
func shopWithRace(t *testing.T) *shop {
	t.Helper()
	s := newShop(t, files{"cart.go": cart})
	s.says("- MED" + race)
	s.codeReview().Want(0, "1 finding (1 new)")
	s.newPrompts(1)
	return s
}

func TestFindingsAreCheckedAgainstTheCode(t *testing.T) {
	s := newShop(t, files{"db/cart.go": cart})
	s.says("- MED" + race + "\n- LOW `db/cart.go:99` — past the end\n- LOW `gone.go:1` — no such file\n- LOW a vague worry")
	result := s.codeReview().Want(0, "MED  db/cart.go:5  f1 · code_review · new\n", "4 findings", "It names no file.")
	clitest.Equal(t, strings.Count(result.Stdout, "· unverified"), 3)

	// Findings that are in no file are put to the next review, or they could never end.
	s.edit(files{"other.go": "package shop\n"})
	s.Claude.Next(answer(nil, "f4", "f1"))
	s.codeReview().Want(0)
	s.wantFindings("f1 open db/cart.go:5", "f4 fixed", "f2 open db/cart.go:99", "f3 open gone.go:1")
}

func TestAFindingsLife(t *testing.T) {
	s := shopWithRace(t)
	s.wantFindings("f1 new cart.go:5")

	s.edit(files{"cart.go": "// Package shop sells.\n\n" + cart})
	s.says("* warning cart.go:7: a data race on total, which is read outside the mutex")
	s.codeReview().Want(0, "(0 new)")
	clitest.Contains(t, s.newPrompts(1)[0], "f1 (MED, was at cart.go:5)")
	s.wantFindings("f1 open cart.go:7")

	s.edit(files{"cart.go": mended})
	s.codeReview().Want(0, "No findings; 1 fixed.")
	s.codeReview().Want(0, "No findings.")

	s.edit(files{"cart.go": cart})
	s.says("- MED" + race)
	s.codeReview().Want(0, "(1 new)")
	s.wantFindings("f1 new cart.go:5")
}

func TestSilenceIsNoFix(t *testing.T) {
	s := shopWithRace(t)
	s.codeReview("--fresh").Want(0, "1 finding (1 MED).")
	s.edit(files{"cart.go": "// Package shop sells.\n" + cart + "\nfunc more() {}\n"})
	s.codeReview().Want(0)
	s.wantFindings("f1 open cart.go:6")

	s.edit(files{"cart.go": mended})
	s.says("Done.")
	s.codeReview().Want(7)
	s.wantFindings("f1 open cart.go:6")
}

func TestTheModelCanRepeatOrResolveByID(t *testing.T) {
	s := shopWithRace(t)
	s.Claude.Next(answer([]item{{Severity: "MED", File: "cart.go", Line: 1, Summary: "updates get lost", KnownID: "F1"}}))
	s.codeReview("--fresh").Want(0)
	s.wantFindings("f1 open cart.go:1")
	s.Claude.Next(answer(nil, "f1"))
	s.codeReview("--fresh").Want(0, "1 fixed")
}

func TestAFindingFollowsItsCode(t *testing.T) {
	s := shopWithRace(t)
	gittest.Git(t, s.dir, "mv", "cart.go", "basket.go")
	s.codeReview().Want(0)
	s.newPrompts(0)
	s.wantFindings("f1 open basket.go:5")

	s.remove("basket.go")
	s.edit(files{"db/store.go": "// Moved here.\n" + cart})
	s.codeReview().Want(0)
	s.wantFindings("f1 open db/store.go:6")

	s.edit(files{"copy.go": cart})
	s.says("- MED `copy.go:5` — total is read before the lock is taken")
	s.codeReview().Want(0)
	s.remove("db/store.go")
	s.codeReview().Want(0)
	s.wantFindings("f2 open copy.go:5", "f1 fixed db/store.go:6")
}

func TestTwoTasksShareOneFinding(t *testing.T) {
	s := shopWithRace(t)
	s.says("- HIGH `cart.go:5` — a race on total lets a buyer pay less", "f1 upheld: two requests at once")
	s.review("-t", "security_audit").Want(0, "f1 · security_audit", "pay less")
	s.wantFindings("f1 open cart.go:5 upheld")
	s.codeReview("--fail-on", "high").Want(1)

	s.edit(files{"cart.go": mended})
	s.codeReview("--fail-on", "high").Want(0, "1 fixed")
}

func TestADismissalHolds(t *testing.T) {
	s := shopWithRace(t)
	s.Run("dismiss", "f1").Want(0)
	s.remove("cart.go")
	s.edit(files{"basket.go": "\n" + cart})
	s.says("- MED `basket.go:6` — a data race on total")
	s.codeReview("--fail-on", "low").Want(0, "No findings.")
	s.says("- HIGH `basket.go:6` — total is read outside the mutex, a race")
	s.review("-t", "security_audit").Want(0, "No findings.")
	clitest.Contains(t, s.newPrompts(2)[1], "Do not report these again.\n\nf1 ")
	s.wantFindings("f1 dismissed basket.go:6")
}

func TestAHighFindingGetsOneSecondOpinion(t *testing.T) {
	s := newShop(t, files{"cart.go": cart})
	s.says("- HIGH"+race+"\n- MED `cart.go:8` — the mutex is copied", "f1 upheld: two calls at once")
	s.codeReview().Want(0, "Second opinion, upheld: two calls at once")
	second := s.newPrompts(2)[1]
	clitest.Contains(t, second, `## Claim f1, at "cart.go:5"`, "5\t\ttotal := c.total")
	clitest.Lacks(t, second, "mutex is copied")
	clitest.Equal(t, s.Claude.Prompts()[1].Resume, "")

	s.says("- HIGH" + race)
	s.codeReview("--fresh", "--fail-on", "high").Want(1, "upheld")
	s.newPrompts(1)
}

func TestAFailedSecondOpinionLeavesTheFindingStanding(t *testing.T) {
	s := newShop(t, files{"cart.go": cart})
	s.says("- HIGH" + race)
	s.Claude.Next(clitest.Reply{Failure: agent.Crashed})
	s.codeReview().Want(0, "Second opinion, unsure: the second reviewer failed")
	s.codeReview("--fail-on", "high").Want(1)
	s.newPrompts(2)
}

func TestASecondOpinionThatHadNoQuotaComesLater(t *testing.T) {
	s := newShop(t, files{"cart.go": cart})
	s.says("- HIGH" + race)
	s.Claude.Next(clitest.Reply{Failure: agent.OutOfQuota})
	s.codeReview().Want(0, "not challenged")
	s.At("2026-03-02 09:00")
	s.says("f1 refuted: callers hold the lock")
	s.codeReview().Want(0, "1 earlier finding challenged", "1 refuted")
}

func TestARefutationEndsWithItsReason(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, "main.go": "lock()\nadd()\n"})
	s.says("- HIGH"+race, "f1 refuted: main.go:1 holds a lock")
	s.codeReview().Want(0)
	s.edit(files{"cart.go": "\n" + cart})
	s.says("- HIGH `cart.go:6` — total is read before the lock is taken")
	s.codeReview("--fail-on", "high").Want(0, "1 refuted")
	s.newPrompts(3)

	s.edit(files{"main.go": "add()\n"})
	s.Claude.Next(answer([]item{{Severity: "HIGH", File: "cart.go", Line: 6, Summary: "nothing guards total now", KnownID: "f1"}}))
	s.says("f1 upheld: the lock has gone")
	s.codeReview("--fail-on", "high").Want(1, "upheld")
	clitest.Contains(t, s.newPrompts(2)[0], "Refuted: main.go:1 holds a lock")
}
