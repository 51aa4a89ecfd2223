//go:build unix

package review_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nightshift/internal/agent"
	"nightshift/internal/report"
	"nightshift/internal/testkit/clitest"
	"nightshift/internal/testkit/gittest"
)

func TestAReviewNeedsNoConfig(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, "go.mod": "module shop\n", "README.md": "See [the guide](guide.md).\n"})
	s.Claude.Handle(func(p clitest.Prompt) clitest.Reply {
		if strings.Contains(p.Text, "# Task: code_review") {
			return clitest.Reply{Reads: []string{"go.mod"}, Text: "- LOW `cart.go:1` — no package doc\n- HIGH" + race}
		}
		return clitest.Reply{Text: "No findings."}
	})
	result := s.review().Want(0, "3 findings (1 HIGH, 1 MED, 1 LOW).", "> 5 │     total := c.total + item.Price")
	clitest.Contains(t, result.Stderr, "claude reads 1 file (1 KB): cart.go", "go.mod")
	high, med, low := strings.Index(result.Stdout, "HIGH cart.go:5"), strings.Index(result.Stdout, "MED  README.md:1"), strings.Index(result.Stdout, "LOW  cart.go:1")
	if high < 0 || high > med || med > low {
		t.Errorf("the findings are not ranked: %s", result)
	}
	s.newPrompts(5)

	s.review().Want(0, "3 findings", "unchanged since its last review")
	s.newPrompts(0)
}

func TestOnlyTheGivenTasksAndAgentRun(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, "go.mod": "module shop\n"})
	s.codeReview("--agent", "codex").Want(6, "code_review", "incomplete")
	s.Codex.Install()
	s.review("--agent", "codex", "-t", "deps_audit", "-t", "deps_audit,code_review").Want(0).Without("security_audit", "dead_links")
	s.newPrompts(0)
	clitest.Equal(t, len(s.Codex.Prompts()), 2)
}

func TestABadRequestCostsNothing(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, ".env": "KEY=1\n", ".gitignore": "out.go\n"})
	s.edit(files{"out.go": cart})
	s.review("--task", "code_revue").Want(8, `did you mean "code_review"?`)
	s.review("--task", "").Want(8, "--task is empty")
	s.review("--agent", "cladue").Want(8, `did you mean "claude"?`)
	s.review("--since", "mian").Want(8, `"mian": no such branch`)
	s.review("--since", "").Want(8, "--since is empty")
	s.review("--format", "xml").Want(8, "text, json, markdown or sarif")
	s.review("--fail-on", "severe").Want(8, "use high, medium or low")
	s.Run("review", gittest.Plain(t, files{"a.go": cart}), "--since", "main").Want(8, "not in a git repository")
	s.Run("review", filepath.Join(s.dir, ".env")).Want(8, "withheld from agents (secret)")
	s.Run("review", filepath.Join(s.dir, "out.go")).Want(8, "ignored by git")
	s.Run("review", filepath.Join(s.dir, "cart.go"), "--fresh").Want(8, "leave it out")
	s.Run("review", filepath.Join(s.dir, "nowhere")).Want(9, "nowhere")
	clitest.Equal(t, len(clitest.JSON[[]report.Job](s.Run("jobs", "--json"))), 0)
}

func TestAFileOrAPlainFolderAsPath(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, "db/a.go": "package db\n", "vendor/v.go": "package v\n", "logo.png": "\x00", "README.md": "[x](x.md)\n"})
	s.says("- MED" + race)
	s.review("-t", "code_review", "-t", "dead_links").Want(0, "2 findings")
	s.newPrompts(1)
	for _, file := range []string{"db/a.go", "vendor/v.go"} {
		s.Run("review", filepath.Join(s.dir, file), "-t", "code_review", "-t", "dead_links").Want(0, "No findings.").Without("cart.go", "x.md")
		clitest.Equal(t, shownIn(s.newPrompts(1)...), file)
	}
	s.Run("review", filepath.Join(s.dir, "logo.png")).Want(0, "Nothing to review.").Without("No findings")

	s.dir = gittest.Plain(t, files{"cart.go": cart})
	s.says("- MED" + race)
	s.codeReview().Want(0, "total := c.total")
}

func TestSinceReadsTheWholeChangeAndNothingElse(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, "old.go": code("old", 6), "OLD.md": "[x](x.md)\n"})
	s.review("--since", "HEAD", "--fail-on", "low").Want(0, "nothing for this task changed since HEAD", "Nothing to review.")
	s.newPrompts(0)

	s.edit(files{"old.go": strings.Replace(code("old", 6), "old50 ", "renamed ", 1), "a.go": code("a", 6)})
	gittest.Commit(t, s.dir, "Edit")
	s.edit(files{"b.go": code("b", 6), "NEW.md": "[y](y.md)\n"})
	s.codeReview("--since", "HEAD~1", "-t", "dead_links").Want(0, "3 files read", "y.md", "1 link in 1 file checked").Without("x.md")
	prompts := s.newPrompts(2)
	clitest.Equal(t, shownIn(prompts...), "a.go b.go old.go")
	clitest.Contains(t, prompts[1], "50+\tvar renamed", "-\tvar old50 ")
	clitest.Lacks(t, prompts[1], "var old1 ")
	s.wantFindings("f1 new NEW.md:1")
	clitest.Equal(t, s.report().Coverage[0].Unread, 3)
}

func TestSinceKeepsWhatItFoundBeforeAFailure(t *testing.T) {
	s := newShop(t, files{"keep": ""})
	s.edit(files{"a.go": code("a", 6), "b.go": code("b", 6)})
	s.says("- MED `a.go:2` — it overflows", "Done.")
	s.codeReview("--since", "HEAD").Want(7, "it overflows", "incomplete. So far: 1 finding")
}

func TestAReviewThatWaitedSeesLaterEdits(t *testing.T) {
	s := newShop(t, files{"keep": ""})
	s.edit(files{"a.go": code("a", 6), "b.go": code("b", 6)})
	s.says("No findings.")
	s.Claude.Next(clitest.Reply{Failure: agent.OutOfQuota, ResetsAt: s.Time("2026-03-02 02:00")})
	s.codeReview("--since", "HEAD").Want(6, "waits until", "incomplete")
	s.newPrompts(2)

	s.At("2026-03-02 03:00")
	s.edit(files{"b.go": code("mended", 6)})
	s.codeReview("--since", "HEAD").Want(0, "No findings.")
	clitest.Contains(t, s.newPrompts(2)[1], "var mended1 ")
}

func TestFormats(t *testing.T) {
	s := newShop(t, files{"cart.go": cart})
	s.says("- HIGH"+race+"\n- HIGH `cart.go:8` — the mutex is copied", "f1 upheld: two calls\nf2 refuted: it is a pointer")
	r := s.report()
	if !r.Complete || len(r.Findings) != 2 || r.Findings[0].Place() != "cart.go:5" || !r.Findings[0].Verified || r.Coverage[0].Covered != 1 {
		t.Errorf("got %+v", r)
	}
	clitest.Contains(t, s.codeReview("--format", "markdown").Want(0).Stdout,
		"# Review of shop", "1 finding (1 HIGH); 1 refuted.", "- 🔴 total is read before the lock is taken", "Second opinion, refuted: it is a pointer")
	sarif := s.codeReview("--format", "sarif", "--quiet").Want(0, `"startLine": 5`, `"executionSuccessful": true`).Without("mutex")
	clitest.Equal(t, clitest.JSON[struct{ Version string }](sarif).Version, "2.1.0")
	clitest.Equal(t, sarif.Stderr, "")
}

func TestFailOnCountsWhatStands(t *testing.T) {
	s := newShop(t, files{"cart.go": cart})
	s.says("- MED"+race+"\n- HIGH `cart.go:8` — the mutex is copied", "f2 refuted: it is a pointer")
	s.codeReview("--fail-on", "high").Want(0)
	s.codeReview("--fail-on", "MED").Want(1)
	s.codeReview("--fail-on", "low", "--json").Want(1)
	s.Run("dismiss", "f1").Want(0)
	s.codeReview("--fail-on", "low").Want(0)
	s.newPrompts(2)
}

func TestAFailedReviewIsNeverClean(t *testing.T) {
	for name, c := range map[string]struct {
		reply clitest.Reply
		code  int
	}{
		"crash":       {clitest.Reply{Failure: agent.Crashed}, 6},
		"login":       {clitest.Reply{Failure: agent.Auth}, 3},
		"quota":       {clitest.Reply{Failure: agent.OutOfQuota}, 6},
		"placeholder": {clitest.Reply{Text: "No findings.", Denied: []string{"cart.go"}}, 7},
		"blocked":     {clitest.Reply{JSON: map[string]any{"findings": []int{}, "blocked": "no access"}}, 7},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, files{"cart.go": cart})
			for format, sign := range map[string]string{
				"text": "incomplete", "markdown": "incomplete", "json": `"complete": false`, "sarif": `"executionSuccessful": false`,
			} {
				s.Clock.Advance(time.Hour)
				s.Claude.Next(c.reply)
				result := s.codeReview("--quiet", "--format", format).Want(c.code, "incomplete").Without("No findings", "nothing found")
				clitest.Contains(t, result.Stdout, sign)
			}
			s.Clock.Advance(time.Hour)
			s.codeReview().Want(0, "1 file read", "No findings.")
		})
	}
}

func TestWithNoAgentLinksAreStillChecked(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, "README.md": "# Shop\n[a](#shopp) [b](guide.md) ![c](logo.png)\n", "logo.png": "\x00"})
	s.Claude.Uninstall()
	s.review().Want(0, "`guide.md`: no such file", "Link to `#shop`", "for want of an agent: code_review, security_audit", "incomplete")
	s.review("--fail-on", "high").Want(6)
	s.codeReview().Want(6).Without("No findings")

	s.edit(files{"guide.md": "# Guide\n"})
	s.review("-t", "dead_links").Want(0, "1 finding (1 LOW); 1 fixed.")
	s.wantFindings("f2 fixed README.md:2", "f1 open README.md:2")
}
