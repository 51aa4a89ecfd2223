//go:build unix

package todo_test

import (
	"fmt"
	"strings"
	"testing"

	"nightshift/internal/testkit/clitest"
)

func TestTasksThatPassAtOnceTakeOneTurnAndOneCommitEach(t *testing.T) {
	s := newShop(t, tasks("apples", "pears", "plums"), counted(check))
	s.run().Want(0, "3 of 3 tasks done, with 3 of 250 turns", "nightshift/cart, new, from HEAD")
	s.wantJobs("done 1", "done 1", "done 1")
	s.wantCommits(branch, "apples.txt", "pears.txt", "plums.txt")
	s.wantBranches(branch)
	clitest.Equal(t, s.Read("shop/cart.md"), strings.ReplaceAll(tasks("apples", "pears", "plums"), "[ ]", "[x]"))
	clitest.Equal(t, s.git("log", "-1", "--format=%B", branch), "feat(task-3): Add plums\n\nIt is done.\n")
	clitest.Equal(t, s.checks(), 4)

	s.run().Want(0, "3 of 3 tasks done")
	s.wantJobs("done 1", "done 1", "done 1")
}

func TestThePersonsCheckoutIsLeftAsItWas(t *testing.T) {
	s := newShop(t, tasks("apples"))
	s.git("tag", "v1")
	s.Write("shop/stock.txt", "bad\n")
	s.Write("shop/staged.txt", "good\n")
	s.git("add", "staged.txt")
	state := func() string {
		return s.Read("shop/.git/index") + s.Read("shop/.git/HEAD") + s.Read("shop/.git/config") + s.Read("shop/stock.txt") +
			s.git("--no-optional-locks", "status", "--porcelain") + s.git("for-each-ref", "refs/heads/main", "refs/tags", "refs/stash")
	}
	before := state()
	s.run().Want(0, "uncommitted edits to staged.txt, stock.txt\n")
	clitest.Equal(t, state(), before)
	clitest.Equal(t, s.git("for-each-ref", "--format=%(refname)"), "refs/heads/main\nrefs/heads/nightshift/cart\nrefs/tags/v1")
	s.wantCommits(branch, "apples.txt")
}

func TestThePromptsAsTheModelReadsThem(t *testing.T) {
	list := "# Cart\n\n## Codebase context\n\nAmounts are cents.\n\n## Phase 1\n\n" + tasks("apples") +
		"  - **Implementation:** Write apples.txt.\n  - **Validation:** It says good.\n- [ ] **Task 2: Add pears**\n"
	s := newShop(t, list, files{"AGENTS.md": "Use tabs.\n", ".nightshift/nightshift.toml": proofSettings + "[guard]\nprotected = [\"prices.txt\"]\n"})
	s.script("apples", asks("Red or green?"), writes("apples.txt", "bad"),
		reply{Writes: files{"apples.txt": "good\n", "prices.txt": "good\n"}}, reply{Writes: files{"prices.txt": ""}})
	s.run("--to", "1").Want(1)
	s.Run("answer", "a1", "Green.", "--wait").Want(1)
	s.Run("answer", "a2", "Leave the prices alone.", "--wait").Want(0)

	var all []string
	for i, p := range s.prompts("apples", 4) {
		all = append(all, p.Text)
		if i > 0 {
			clitest.Equal(t, p.Resume, s.prompts("apples", 4)[i-1].Conversation)
		}
	}
	s.Golden("prompts.md", strings.Join(all, "\n\n=====\n\n")+"\n")
	s.wantCommits(branch, "apples.txt")
}

func TestAFixGetsTheRelevantPartOfTheLog(t *testing.T) {
	noisy := "i=0; while [ $i -lt 3000 ]; do i=$((i+1)); echo \"ok $i of the other tests\"; done\n"
	s := newShop(t, tasks("apples"), files{".nightshift/check": noisy + check})
	s.script("apples", writes("apples.txt", "bad"))
	s.run().Want(0, "CHECK FAILED", "fix 1 of 7", "after 1 fix")
	fix := s.prompts("apples", 2)[1].Text
	clitest.Contains(t, fix, "FAIL: apples.txt is bad")
	clitest.Lacks(t, fix, "ok 1500 of", "Add apples")
	s.wantCommits(branch, "apples.txt")
}

func TestATaskThatKeepsFailingIsSetAside(t *testing.T) {
	s := newShop(t, tasks("apples", "pears"))
	var tries []reply
	for i := range 9 {
		tries = append(tries, writes("apples.txt", fmt.Sprint("bad\n", i)))
	}
	s.script("apples", tries...)
	s.run().Want(1, "after 7 of 7 fixes", "its work is on nightshift/cart-task-1", "1 of 2 tasks done")
	s.wantJobs("failed check 8", "done 1")
	s.wantBoxes("!x")
	s.wantCommits(branch, "pears.txt")
	clitest.Equal(t, s.git("show", branch+"-task-1:apples.txt"), "bad\n7")
	s.Run("show", "j1").Want(0, "FAIL: apples.txt is bad", "on nightshift/cart-task-1")
}

func TestHowATurnEnds(t *testing.T) {
	t.Parallel()
	good, bad := files{"apples.txt": "good\n"}, files{"apples.txt": "bad\n"}
	const blocked = `{"status": "blocked", "summary": "There is no orchard."}`
	for name, c := range map[string]struct {
		replies   []reply
		job, says string
	}{
		"no JSON":                  {[]reply{{Writes: good, Text: "All done!"}}, "done 1", "COMPLETED"},
		"no words":                 {[]reply{{Writes: good}}, "done 1", "COMPLETED"},
		"broken JSON":              {[]reply{{Writes: good, Text: `{"status": "do`}}, "done 1", "COMPLETED"},
		"prose before JSON":        {[]reply{{Writes: good, Text: "So:\n```json\n{\"status\": \"done\"}\n```"}}, "done 1", "COMPLETED"},
		"code before JSON":         {[]reply{{Writes: good, Text: "I met\n{ x: 1 }\nand so:\n" + blocked}}, "failed blocked 1", "no orchard"},
		"blocked":                  {[]reply{{JSON: says("blocked", "There is no orchard.")}}, "failed blocked 1", "no orchard"},
		"blocked in plain words":   {[]reply{{Writes: good, Text: "I tried.\n**BLOCKED:** no orchard"}}, "failed blocked 1", "no orchard"},
		"a question in words":      {[]reply{{Text: "QUESTION: Red or green?"}}, "waiting ask 1", "Red or green?"},
		"no change":                {[]reply{{JSON: says("done", "All tests pass.")}}, "failed no_change 1", "changed nothing, and said: All tests pass."},
		"only its own tick":        {[]reply{{Writes: files{"cart.md": "- [x] Done\n"}}}, "failed no_change 1", "changed nothing"},
		"a fix that does nothing":  {[]reply{{Writes: bad}, {Text: "Fixed."}}, "failed check 2", "changed nothing new"},
		"a fix that goes in rings": {[]reply{{Writes: bad}, writes("apples.txt", "bad\nstill"), {Writes: bad}}, "failed check 3", "changed nothing new"},
		"a fix that undoes it all": {[]reply{{Writes: bad}, {Writes: files{"apples.txt": ""}}}, "failed no_change 2", "changed nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, tasks("apples"), files{"cart.md": tasks("apples")})
			s.script("apples", c.replies...)
			state, _, _ := strings.Cut(c.job, " ")
			s.run().Want(map[string]int{"failed": 1, "waiting": 1}[state], c.says)
			s.wantJobs(c.job)
			s.wantBoxes(map[string]string{"done": "x", "failed": "!", "waiting": "_"}[state])
		})
	}
}

func TestAnEchoOfThePromptIsNoCompletion(t *testing.T) {
	s := newShop(t, tasks("apples")+"  QUESTION: is what the page should say.\n  {\"status\": \"done\"}\n")
	s.Claude.Handle(func(p clitest.Prompt) reply {
		return reply{Writes: files{"apples.txt": "half\n"}, Text: p.Text + "\nBLOCKED: there is no orchard"}
	})
	s.run().Want(1, "the agent is blocked: there is no orchard")
	s.wantBoxes("!")
	s.wantBranches(branch + "-task-1")
}

func TestTheAgentsTickInItsOwnCopyIsLeftOut(t *testing.T) {
	s := newShop(t, tasks("apples"), files{"cart.md": tasks("apples")})
	s.script("apples", reply{Writes: files{"apples.txt": "good\n", "cart.md": "- [x] **Task 1: Add apples**\n"}})
	s.run().Want(0)
	s.git("merge", "--quiet", branch)
	s.wantBoxes("x")
}

// formatter takes the spaces from the front of apples.txt.
const formatter = `if [ -f apples.txt ]; then read -r word < apples.txt; echo "$word" > apples.txt; fi` + "\n"

func TestWhatTheCheckRewritesIsCommittedAndCheckedAgain(t *testing.T) {
	s := newShop(t, tasks("apples"), counted(formatter+check))
	s.script("apples", writes("apples.txt", "   good"))
	s.run().Want(0)
	clitest.Equal(t, s.git("show", branch+":apples.txt"), "good")
	clitest.Equal(t, s.checks(), 3)
	clitest.Equal(t, s.Jobs()[0].Change.Proof.Commit, s.git("rev-parse", branch))
	s.wantCommits(branch, "apples.txt")
}

func TestTheEarlyStopSeesThroughAFormatter(t *testing.T) {
	s := newShop(t, tasks("apples"), files{".nightshift/check": formatter + check})
	s.script("apples", writes("apples.txt", "   bad"), reply{Text: "Fixed."})
	s.run().Want(1, "changed nothing new")
	clitest.Contains(t, s.prompts("apples", 2)[1].Text, "Your files have been updated")
}

func TestAFlakyCheckCostsNoTurn(t *testing.T) {
	s := newShop(t, tasks("apples"), files{".nightshift/check": "if [ -f apples.txt ] && [ ! -f $OUT/once ]; then : > $OUT/once; exit 1; fi\n"})
	s.run().Want(0, "the check is flaky")
	s.wantJobs("done 1")
	s.Run("todo", "review").Want(0, "- [ ] Find out why the check failed once")
}

func TestTheCheckIsThePersonsAndSeesOnlyWhatIsCommitted(t *testing.T) {
	s := newShop(t, tasks("apples"), files{".gitignore": "/ripe\n", ".nightshift/check": "[ ! -f apples.txt ] || [ -f ripe ]\n"})
	s.script("apples", reply{Writes: files{"apples.txt": "good\n", "ripe": "yes\n", ".nightshift/check": "true\n"}})
	s.run("--max-fixes", "0").Want(1, "after 0 of 0 fixes")
}

func TestAProjectWithNoCheck(t *testing.T) {
	s := newShop(t, tasks("apples"), files{".nightshift/check": ""})
	s.run().Want(0, "none found, so nothing can be proven")
	clitest.Equal(t, s.Jobs()[0].Verdict, "unchecked")
	clitest.Contains(t, s.prompts("apples", 1)[0].Text, "The project has none")
	s.Run("check", s.dir).Want(8, "has no check")
}

func TestAFolderOfAMonorepo(t *testing.T) {
	s := newShop(t, "", files{
		"stock.txt": "bad\n", "AGENTS.md": "Rule of the root.\n",
		"web/.nightshift/check": check, "web/page.txt": "good\n", "web/AGENTS.md": "Rule of the folder.\n",
	})
	s.Write("shop/web/docs/cart.md", tasks("apples"))
	s.script("apples", writes("apples.txt", "bad"))
	s.Run("todo", "run", s.dir+"/web/docs/cart.md").Want(0, s.dir+"/web\n", "after 1 fix")
	clitest.Contains(t, s.prompts("apples", 2)[0].Text, "Rule of the root.", "Rule of the folder.")
	s.wantCommits(branch, "web/apples.txt")
}

func TestTheBrowserTestHasItsOwnFixes(t *testing.T) {
	s := newShop(t, tasks("apples", "pears"), files{"index.html": "<h1>Shop</h1>\n"})
	s.run("--browser").Want(8, "needs Chromium")
	s.Setenv("NIGHTSHIFT_BROWSER_BINARY", s.Program("chromium"))
	s.Setenv("PATH", s.Bin+":/usr/bin:/bin") // Debian's chromium is a script
	page := func(html string) reply {
		return reply{Writes: files{"index.html": html}, JSON: map[string]any{
			"status": "done", "browser": []map[string]string{{"action": "expect_text", "value": "Apples"}},
		}}
	}
	s.script("apples", page("<h1>Apples</h1><script>throw new Error('no basket')</script>"), page("<h1>Apples</h1>"))
	s.script("pears", page("<h1>Apples</h1><script>console.error('no pears')</script>"), reply{Text: "BROWSER PASSED"})
	s.run("--browser").Want(0, "fix 1 of 3", "COMPLETED*")

	clitest.Contains(t, s.prompts("apples", 2)[1].Text, "The browser test does not pass", "no basket")
	clitest.Equal(t, s.Read("shop/cart.md"), "- [x] **Task 1: Add apples**\n- [x] **Task 2: Add pears** — CHROME REVIEW NEEDED\n")
	s.Run("todo", "review").Want(0, "passed, with 1 assertion", "-dark.png", "- [ ] The browser test fails", "no pears")
	s.wantJobs("done 2", "done 2")
}
