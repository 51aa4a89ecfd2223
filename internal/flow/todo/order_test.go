//go:build unix

package todo_test

import (
	"strings"
	"testing"
	"time"

	"nightshift/internal/testkit/clitest"
)

func TestAFailureBlocksOnlyWhatIsAfterIt(t *testing.T) {
	s := newShop(t, tasks("apples", "pears After: 1", "plums After: 2", "figs After: 5", "kiwis"))
	s.script("apples", reply{})
	s.run().Want(1, "it is after task 1, which failed", "it is after task 2, which is not done")
	s.wantJobs("failed no_change 1", "skipped after 0", "skipped after 0", "done 1", "done 1")
	s.wantBoxes("!__xx")

	s.Run("retry", "j1", "--wait").Want(0)
	s.wantBoxes("xxxxx")
	s.wantCommits(branch, "kiwis.txt", "figs.txt", "apples.txt", "pears.txt", "plums.txt")
	s.Run("retry", "j1").Want(8, "has a later job")
	s.Clock.Advance(time.Minute)
	s.Run("digest", "--stdout").Want(0, "**checked** — Task 1").Without("**failed**", "**skipped**")
}

func TestTheListMayBeEditedWhileItRuns(t *testing.T) {
	s := newShop(t, tasks("apples", "pears", "plums", "figs"))
	run, release := s.startHeld("apples")
	s.edit("- [ ] **Task 1: Add apples**\n", "# Fruit\n\n- [ ] **Task 1: Add apples now**\n")
	s.edit("Add pears**\n", "Add pears**\n  Only ripe ones.\n")
	s.edit("[ ] **Task 3", "[x] **Task 3")
	s.edit("Task 4: Add figs", "Task 5: Add kiwis")
	edited := s.Read("shop/cart.md")
	release()
	run.Wait().Want(0, "4 of 4 tasks done")
	clitest.Contains(t, s.prompts("pears", 1)[0].Text, "Only ripe ones.")
	s.wantCommits(branch, "apples.txt", "pears.txt", "kiwis.txt")
	clitest.Equal(t, s.Read("shop/cart.md"), strings.ReplaceAll(edited, "[ ]", "[x]"))
}

func TestATickThatAnEditorUndidComesBack(t *testing.T) {
	s := newShop(t, tasks("apples", "pears"))
	run, release := s.startHeld("pears")
	s.Write("shop/cart.md", tasks("apples", "pears"))
	release()
	run.Wait().Want(0)
	s.wantBoxes("xx")
	s.wantJobs("done 1", "done 1")
}

func TestAListThatBreaksWhileItRunsGoesOnAsItWas(t *testing.T) {
	list := "## Context\nAmounts are cents.\n## Tasks\n" + tasks("apples", "pears")
	s := newShop(t, list)
	run, release := s.startHeld("apples")
	s.Write("shop/cart.md", "Oops.\n")
	release()
	run.Wait().Want(0, "NOT MARKED", "it has no tasks")
	clitest.Contains(t, s.prompts("pears", 1)[0].Text, "Amounts are cents.")

	s.Write("shop/cart.md", list)
	s.Run("todo", "resume").Want(0)
	s.wantBoxes("xx")
	s.wantJobs("done 1", "done 1")
}

func TestParallelTasksKeepToTheirPhase(t *testing.T) {
	s := newShop(t, "## One\n- [ ] Add apples\n- [ ] Add pears\n- [ ] Add plums (After: 1)\n## Two\n- [ ] Add figs\n")
	apples, release := held(writes("apples.txt", "good"))
	s.script("apples", apples)
	run := s.start("--parallel", "4")
	run.WaitFor("COMPLETED: Task 2")
	s.Run("todo", "status").Want(0, "running, until about", "after task 1")
	s.prompts("plums", 0)
	s.prompts("figs", 0)
	release()
	run.Wait().Want(0)
	s.wantCommits(branch, "pears.txt", "apples.txt", "plums.txt", "figs.txt")
	clitest.Equal(t, s.Jobs()[0].Change.Proof.Commit, s.git("rev-parse", branch+"~2"))
}

func TestManyTasksAtOnceEachLandOnce(t *testing.T) {
	s := newShop(t, tasks("a", "b", "c", "d", "e", "f"))
	s.script("b", reply{})
	s.script("e", reply{})
	s.run("--parallel", "6").Want(1)
	s.wantBoxes("x!xx!x")
	clitest.Equal(t, s.git("diff", "--name-only", "main", branch), "a.txt\nc.txt\nd.txt\nf.txt")
	clitest.Equal(t, s.git("rev-list", "--count", "main.."+branch), "4")
}

// race has pears begin beside apples, and finish after apples has landed.
func (s *shop) race(apples reply, pears ...reply) clitest.Result {
	s.t.Helper()
	apples, releaseApples := held(apples)
	var releasePears func()
	pears[0], releasePears = held(pears[0])
	s.script("apples", apples)
	s.script("pears", pears...)
	run := s.start("--parallel", "2")
	s.Claude.Await(2)
	releaseApples()
	run.WaitFor("COMPLETED: Task 1")
	releasePears()
	return run.Wait()
}

func TestAConflictIsMadeAgainOnTop(t *testing.T) {
	s := newShop(t, tasks("apples", "pears"))
	s.race(writes("stock.txt", "apples"), writes("stock.txt", "pears"), writes("stock.txt", "apples and pears")).Want(0, "CONFLICT")
	clitest.Contains(t, s.prompts("pears", 2)[1].Text, "conflict with yours", "+pears")
	clitest.Equal(t, s.git("show", branch+"~:stock.txt", branch+":stock.txt"), "apples\napples and pears")
}

func TestChangesThatPassAloneAreCheckedTogether(t *testing.T) {
	s := newShop(t, tasks("apples", "pears"), files{
		".nightshift/check": "if [ -f apples.txt ] && [ -f pears.txt ] && [ ! -f crate.txt ]; then echo 'FAIL: no crate'; exit 1; fi\n",
	})
	s.race(writes("apples.txt", "good"), writes("pears.txt", "good"), writes("crate.txt", "good")).Want(0, "after 1 fix")
	clitest.Contains(t, s.prompts("pears", 2)[1].Text, "FAIL: no crate", "Your files have been updated")
	s.wantCommits(branch, "apples.txt", "crate.txt pears.txt")
}

func TestAChangeThatHasLandedAlreadyMakesNoEmptyCommit(t *testing.T) {
	s := newShop(t, tasks("apples", "pears"))
	s.race(writes("stock.txt", "fruit"), writes("stock.txt", "fruit")).Want(1, "has all of this change already")
	s.wantCommits(branch, "stock.txt")
}

func TestThePersonsCommitsToTheBranchSurvive(t *testing.T) {
	s := newShop(t, tasks("apples", "pears"))
	run, release := s.startHeld("pears")
	s.commitOn(branch, "mine.txt", "good\n")
	release()
	run.Wait().Want(0)
	s.wantCommits(branch, "apples.txt", "mine.txt", "pears.txt")
	s.wantJobs("done 1", "done 1")

	s.commitOn(branch, "mine.txt", "bad\n")
	s.Run("todo", "resume").Want(0).Without("Running the check")
	s.edit("Add pears**\n", "Add pears**\n- [ ] **Task 3: Add plums**\n")
	s.Run("todo", "resume").Want(8, "does not pass on nightshift/cart")
}

func TestNothingLandsOnABranchThatIsCheckedOut(t *testing.T) {
	s := newShop(t, tasks("apples", "pears", "plums"))
	run, release := s.startHeld("pears")
	s.git("switch", "--quiet", branch)
	release()
	run.Wait().Want(1, "nightshift/cart is checked out")
	s.wantJobs("done 1", "waiting checked_out 1", "queued 0")
	clitest.Equal(t, s.git("status", "--porcelain"), "?? cart.md")

	s.git("switch", "--quiet", "main")
	s.Run("todo", "resume").Want(0)
	s.wantJobs("done 1", "done 1", "done 1")
}
