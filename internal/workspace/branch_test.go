//go:build unix

package workspace

import (
	"errors"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"nightshift/internal/testkit/gittest"
)

func TestLand(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	first, rival := f.work("echo 1 >a"), f.work("echo 2 >a")
	marker := plantIn(t, f.repo+"/.git")
	sh(t, f.repo, "git config gc.auto 1")
	before := onDisk(t, f.repo+"/.git")
	tip := func() string {
		tip, err := f.Branch(t.Context(), "night/x")
		must(t, err)
		return tip
	}

	equal(t, "absent", tip(), "")
	fails(t, f.Land(t.Context(), "night/x", f.head, first), ErrMoved)
	must(t, f.Land(t.Context(), "night/x", "", first))
	must(t, f.Land(t.Context(), "night/x", "", first))
	fails(t, f.Land(t.Context(), "night/x", "", rival), ErrMoved)
	fails(t, f.Land(t.Context(), "night/x", f.head, rival), ErrMoved)
	equal(t, "tip", tip(), first)
	must(t, f.Land(t.Context(), "night/x", first, rival))
	folder, _ := f.Branch(t.Context(), "night")
	equal(t, "a folder of branches", folder, "")
	mentions(t, f.Land(t.Context(), "night", "", first), "night/x")

	after := onDisk(t, f.repo+"/.git")
	maps.DeleteFunc(after, func(path, _ string) bool { return before[path] == "" && strings.HasPrefix(path, "objects/") })
	before["refs/heads/night/x"] = rival + "\n"
	equal(t, "the user's .git", after, before)
	marker.check()
}

func TestTheUsersCommitOnTheBranchSurvives(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	must(t, f.Land(t.Context(), "night", "", f.head))
	mine := f.work("touch mine")
	sh(t, f.repo, "git checkout -q night; touch theirs; git add -A; git commit -qm Theirs; git checkout -q main")
	fails(t, f.Land(t.Context(), "night", f.head, mine), ErrMoved)

	tip, err := f.Branch(t.Context(), "night")
	must(t, err)
	rebased, err := f.Rebase(t.Context(), mine, tip)
	must(t, err)
	must(t, f.Land(t.Context(), "night", tip, rebased))
	equal(t, "files", sh(t, f.repo, "git ls-tree --name-only night"), "a\nmine\ntheirs")
}

func TestLandAfterTheUserPrunedTheBase(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	f.userCommits("echo b >b")
	commit := f.work("touch c")
	sh(t, f.repo, "git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")
	must(t, f.Land(t.Context(), "night", "", commit))
	equal(t, "the base's file", sh(t, f.repo, "git fsck --no-progress; git show night:b"), "b")
}

func TestLandLeavesCheckedOutBranches(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"here":     "git checkout -q night",
		"linked":   "git worktree add -q linked night",
		"rebasing": "git checkout -q night; git rebase --root --exec false >/dev/null 2>&1 || true",
		"unborn":   "git branch -qD night; git checkout -q --orphan night",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t, files{"a": ""})
			commit := f.work("touch b")
			sh(t, f.repo, "git branch night;"+script)
			from, _ := f.Branch(t.Context(), "night")
			fails(t, f.Land(t.Context(), "night", from, commit), ErrCheckedOut)
		})
	}
}

func TestOneOfRacingLandsWins(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	commits := []string{f.work("touch b"), f.work("touch c"), f.work("touch d")}
	errs := make([]error, len(commits))
	var group sync.WaitGroup
	for i, commit := range commits {
		group.Go(func() { errs[i] = f.Land(t.Context(), "night", "", commit) })
	}
	group.Wait()
	tip, _ := f.Branch(t.Context(), "night")
	for i, err := range errs {
		if won := commits[i] == tip; tip == "" || won && err != nil || !won && !errors.Is(err, ErrMoved) {
			t.Errorf("tip %q; landing %s: %v", tip, commits[i], err)
		}
	}
}

func TestBranchNamesAgreeWithGit(t *testing.T) {
	t.Parallel()
	parts := []string{"a", "a", "é", "b", "/", "/", ".", "-", ".lock", "@", "{", "HEAD", " ", "~", `\`, "\x7f", "["}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var name strings.Builder
		for range random.IntN(5) {
			name.WriteString(parts[random.IntN(len(parts))])
		}
		valid := name.String() != "@" && gittest.Command(t, dir, "check-ref-format", "--branch", name.String()).Run() == nil
		if err := CheckBranchName(name.String()); (err == nil) != valid {
			t.Errorf("%q: got %v", &name, err)
		}
	}
}
