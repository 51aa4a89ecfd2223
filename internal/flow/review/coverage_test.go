//go:build unix

package review_test

import (
	"strings"
	"testing"

	"nightshift/internal/testkit/gittest"

	"nightshift/internal/testkit/clitest"
)

func TestChangedCodeComesFirstAndThenTheUnread(t *testing.T) {
	s := newShop(t, files{"a.go": code("a", 6), "b.go": code("b", 6), "c.go": code("c", 6), "d.go": code("d", 6)})
	s.codeReview().Want(0, "No findings in the code that has been read.", "code_review 1 of 4 files")
	clitest.Equal(t, shownIn(s.newPrompts(1)...), "a.go")

	s.edit(files{"a.go": code("a", 6) + "var added = 1\n", "d.go": code("edited", 6)})
	s.codeReview().Want(0, "code_review 2 of 4 files")
	prompt := s.newPrompts(1)[0]
	clitest.Equal(t, shownIn(prompt), "a.go d.go")
	clitest.Contains(t, prompt, "+\tvar added = 1")
	clitest.Lacks(t, prompt, "var a1 ")

	s.codeReview("--all").Want(0, "No findings.").Without("Read so far")
	clitest.Equal(t, shownIn(s.newPrompts(2)...), "b.go c.go")
	s.codeReview("--fresh", "--all").Want(0)
	clitest.Equal(t, shownIn(s.newPrompts(4)...), "a.go b.go c.go d.go")
}

func TestChangesThatCostNoCall(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, "a.go": "package a\n", "b.go": "package b\n"})
	s.codeReview().Want(0)
	s.newPrompts(1)
	gittest.Git(t, s.dir, "mv", "a.go", "renamed.go")
	s.remove("b.go")
	s.edit(files{"cart.go": strings.ReplaceAll(cart, "\n", "\r\n"), "notes.md": "Not code.\n", "vendor/v.go": "package v\n"})
	if c := s.report().Coverage[0]; c.Files != 2 || c.Covered != 2 {
		t.Errorf("coverage = %+v", c)
	}
	s.newPrompts(0)
}

func TestAFileLargerThanASliceIsReadOnceInParts(t *testing.T) {
	big := code("big", 20)
	s := newShop(t, files{"big.go": big})
	s.says("- MED `big.go:2` — it overflows")
	s.codeReview().Want(0, "0 of 1 file")
	s.codeReview("--all").Want(0, "1 finding").Without("Read so far")
	prompts := s.newPrompts(3)
	clitest.Contains(t, prompts[0], `"big.go", in part`)
	for line := range strings.Lines(big) {
		if times := strings.Count(prompts[0], "\t"+line) + strings.Count(prompts[1]+prompts[2], "+\t"+line); times != 1 {
			t.Fatalf("%q was up for review %d times", line, times)
		}
	}
	s.wantFindings("f1 open big.go:2")
}

func TestDocsDriftReadsCodeOnlyWhenItChanges(t *testing.T) {
	s := newShop(t, files{"cart.go": cart, "README.md": "Add is safe for concurrent use.\n"})
	s.says("- MED `README.md:1` — Add is not safe\n  - cart.go:5 reads total with no lock")
	s.review("-t", "docs_drift").Want(0)
	clitest.Equal(t, shownIn(s.newPrompts(1)...), "README.md")

	s.edit(files{"cart.go": mended})
	s.Claude.Next(answer(nil, "f1"))
	s.review("-t", "docs_drift").Want(0, "1 fixed")
	prompt := s.newPrompts(1)[0]
	clitest.Equal(t, shownIn(prompt), "cart.go")
	clitest.Contains(t, prompt, "f1 (MED, was at README.md:1): Add is not safe")
}
