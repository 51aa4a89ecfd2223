//go:build unix

package review_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nightshift/internal/testkit/clitest"
	"nightshift/internal/testkit/gittest"
)

const (
	neverReviewed = ", changes to a file that has never been reviewed"
	added         = "var added = 1\n"
)

// scheduledShop has a.go, which is read first and fills a slice, and the other files.
func scheduledShop(t *testing.T, others files) *shop {
	t.Helper()
	others["a.go"] = code("a", 6)
	s := newShop(t, others)
	s.schedule("code_review", "")
	return s
}

func (s *shop) schedule(task, exclude string) {
	s.Config(fmt.Sprintf("review: {exclude: [%s]}\nprojects: [{path: %q, tasks: [%s]}]\n"+
		"agents: {claude: {budget: {max_runs_per_day: 30}}}\n", exclude, s.dir, task))
}

// night returns the prompt of one scheduled run.
func (s *shop) night() string {
	s.t.Helper()
	s.Clock.Advance(time.Minute)
	s.Run("run", "--now").Want(0)
	return s.newPrompts(1)[0]
}

// wantOnlyTheEdit checks that a prompt shows the line added to an unread file as a change.
func (s *shop) wantOnlyTheEdit(prompt, path string) {
	s.t.Helper()
	clitest.Contains(s.t, prompt, fmt.Sprintf("## %q%s\n…\n", path, neverReviewed), "+\t"+added, "do not take its context for sound")
}

func (s *shop) wantWhole(prompt, path string) {
	s.t.Helper()
	clitest.Contains(s.t, prompt, fmt.Sprintf("## %q\n1\t", path))
}

func TestAnEditToAnUnreadFileIsADifferenceAndLeavesItUnread(t *testing.T) {
	s := scheduledShop(t, files{"b.go": code("b", 6), "c.go": code("c", 6), "d.go": code("d", 6)})
	clitest.Lacks(t, s.night(), "never been reviewed")

	s.edit(files{"c.go": code("c", 6), "d.go": code("d", 6) + added}) // c.go is only touched
	prompt := s.night()
	clitest.Equal(t, shownIn(prompt), "d.go b.go")
	s.wantOnlyTheEdit(prompt, "d.go")
	s.Run("status").Want(0, "50% of 4 files")

	s.wantWhole(s.night(), "c.go")
	s.wantWhole(s.night(), "d.go")
	s.edit(files{"d.go": code("d", 6)})
	clitest.Contains(t, s.night(), "## \"d.go\", changes\n")
}

func TestOnlyASurveyTakesTheFirstLook(t *testing.T) {
	s := scheduledShop(t, files{"b.go": code("b", 6), "c.go": code("c", 6), "d.go": code("d", 6)})
	s.codeReview().Want(0)
	s.newPrompts(1)
	s.edit(files{"c.go": code("c", 6) + added})
	s.wantWhole(s.night(), "c.go")

	s.edit(files{"d.go": code("d", 6) + added})
	s.codeReview().Want(0, "3 of 4 files")
	s.wantOnlyTheEdit(s.newPrompts(1)[0], "d.go")
}

func TestAnUnreadFileIsReadWholeWhereItsChangesWouldSaveNothing(t *testing.T) {
	s := scheduledShop(t, files{"b.go": code("b", 6), "c.go": code("c", 6), "small.go": cart})
	s.night()
	s.edit(files{"small.go": cart + added})
	s.wantWhole(s.night(), "small.go")

	s.edit(files{"c.go": code("c", 6) + added})
	s.codeReview("--all").Want(0).Without("Read so far")
	s.wantWhole(s.newPrompts(1)[0], "c.go")
}

func TestASeenFileFollowsItsRenameAndGoesWithItsDeletion(t *testing.T) {
	s := scheduledShop(t, files{"b.go": code("b", 6), "c.go": code("c", 6), "d.go": code("d", 6), "e.go": code("e", 6)})
	s.night()
	gittest.Git(t, s.dir, "mv", "d.go", "moved.go")
	s.remove("e.go")
	clitest.Equal(t, shownIn(s.night()), "b.go")
	s.Run("status").Want(0, "50% of 4 files")

	s.edit(files{"moved.go": code("d", 6) + added, "e.go": code("e", 6) + added})
	prompt := s.night()
	s.wantOnlyTheEdit(prompt, "moved.go")
	s.wantWhole(prompt, "e.go")
}

func TestACopyOfAReadFileThatWasOnlySeenDoesNotSpoilItsRename(t *testing.T) {
	s := scheduledShop(t, files{"twin.go": code("a", 6)})
	s.night()
	gittest.Git(t, s.dir, "mv", "a.go", "moved.go")
	s.remove("twin.go")
	s.codeReview().Want(0, "unchanged")
}

func TestAnUnreadFileStaysUnreadThroughCutAndInvisibleChanges(t *testing.T) {
	big := code("big", 30)
	s := scheduledShop(t, files{"big.go": big, "crlf.go": code("c", 6)})
	s.Setenv("NIGHTSHIFT_REVIEW_SLICE_KB", "12")
	s.night()
	more := code("more", 14)
	s.edit(files{"big.go": big + more, "crlf.go": strings.ReplaceAll(code("c", 6), "\n", "\r\n")})
	first, second := s.night(), s.night()
	clitest.Contains(t, first, `"big.go"`+neverReviewed+", in part")
	clitest.Contains(t, second, `"big.go"`+neverReviewed+"\n")
	for line := range strings.Lines(more) {
		clitest.Equal(t, strings.Count(first+second, "+\t"+line), 1)
	}
	s.Run("status").Want(0, "33% of 3 files")
	clitest.Contains(t, s.night(), "\"big.go\", in part (a later review gets the rest)\n1\t")
}

func TestAFileThatComesIntoScopeGetsItsFirstLook(t *testing.T) {
	s := scheduledShop(t, files{"b.go": code("b", 6), "c.go": code("c", 6), "late.go": code("late", 6)})
	s.schedule("code_review", "late.go")
	s.night()
	s.schedule("code_review", "")
	clitest.Equal(t, shownIn(s.night()), "b.go")
	s.edit(files{"late.go": code("late", 6) + added})
	s.wantOnlyTheEdit(s.night(), "late.go")
}

func TestDocsDriftGetsOnlyTheChangesOfSource(t *testing.T) {
	s := scheduledShop(t, files{"README.md": "There is no added.\n"})
	s.schedule("docs_drift", "")
	clitest.Equal(t, shownIn(s.night()), "README.md")
	s.edit(files{"a.go": code("a", 6) + added})
	s.wantOnlyTheEdit(s.night(), "a.go")
	s.review("-t", "docs_drift", "--all").Want(0, "unchanged")
}

func TestStartingOverTakesANewFirstLook(t *testing.T) {
	for name, startOver := range map[string]func(*shop){
		"fresh":  func(s *shop) { s.codeReview("--fresh").Want(0); s.newPrompts(1) },
		"prompt": func(s *shop) { s.Write(".nightshift/prompts/code_review.md", "Find bugs.\n") },
	} {
		t.Run(name, func(t *testing.T) {
			s := scheduledShop(t, files{"b.go": code("b", 6), "c.go": code("c", 6), "d.go": code("d", 6)})
			s.night()
			before := code("d", 6) + "var earlier = 1\n"
			s.edit(files{"d.go": before})
			startOver(s)
			clitest.Lacks(t, s.night(), "d.go")
			s.edit(files{"d.go": before + added})
			prompt := s.night()
			s.wantOnlyTheEdit(prompt, "d.go")
			clitest.Lacks(t, prompt, "+\tvar earlier")
		})
	}
}

func TestSilenceFixesAFindingInAnUnreadFileOnlyIfItsEditWasShown(t *testing.T) {
	rest := code("z", 6)
	found := func(t *testing.T) *shop {
		t.Helper()
		s := scheduledShop(t, files{"b.go": code("b", 6), "c.go": code("c", 6), "cart.go": cart + rest})
		s.says("- MED" + race) // the agent opened the file for itself
		return s
	}
	t.Run("shown", func(t *testing.T) {
		s := found(t)
		s.night()
		s.edit(files{"cart.go": mended + rest})
		clitest.Contains(t, s.night(), `"cart.go"`+neverReviewed)
		s.wantFindings("f1 fixed cart.go:5")
	})
	t.Run("before the first look", func(t *testing.T) {
		s := found(t)
		s.codeReview().Want(0)
		s.newPrompts(1)
		s.edit(files{"cart.go": mended + rest})
		old := time.Now().Add(-time.Hour) // as when an archive is unpacked
		if err := os.Chtimes(filepath.Join(s.dir, "cart.go"), old, old); err != nil {
			t.Fatal(err)
		}
		s.night()
		s.edit(files{"cart.go": mended + rest + added})
		s.wantOnlyTheEdit(s.night(), "cart.go")
		s.wantFindings("f1 new cart.go:5")
		s.wantWhole(s.night(), "cart.go")
		s.wantFindings("f1 fixed cart.go:5")
	})
}
