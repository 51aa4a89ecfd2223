//go:build unix

package workspace

import (
	"os"
	"os/exec"
	"testing"

	"nightshift/internal/testkit/gittest"
)

// withSubmodules returns a repository with lib, which has lib/inner, and with
// unused, which is not checked out. Their origins are gone.
func withSubmodules(t *testing.T) string {
	t.Helper()
	repo := gittest.Init(t, files{"a": ""})
	lib, inner := gittest.Init(t, files{"l": "1", ".mcp.json": "{}"}), gittest.Init(t, files{"i": "1", ".gitignore": "*.o"})
	sh(t, lib, "git submodule -q add "+inner+" inner; git commit -qm Inner")
	sh(t, repo, "git submodule -q add "+lib+" lib; git submodule -q add "+inner+` unused; git commit -qm Libraries
		git submodule -q update --init --recursive; git submodule -q deinit unused; rm -rf `+lib+" "+inner)
	return repo
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	f := mirrorOf(t, newStore(t), withSubmodules(t))
	const list = "git status -s; echo $(find . -name '.git*' -prune -o -type f -print | sort) $(cat lib/l lib/inner/i)"
	equal(t, "verify", sh(t, f.tree(Verify).Root(), list), "./a ./lib/.mcp.json ./lib/inner/i ./lib/l 11")
	tree := f.tree(Work)
	equal(t, "work", sh(t, tree.Root(), "git submodule -q update --recursive lib;"+list), "./a ./lib/inner/i ./lib/l 11")
	equal(t, "untouched", f.capture(tree).Dropped, nil)

	sh(t, tree.Root(), "echo 1 >a; echo 2 >lib/l; git -C lib commit -qam x; rm lib/inner/i; touch lib/inner/built.o lib/new unused/x lib/opencode.json")
	must(t, tree.Disarm())
	got := f.capture(tree)
	equal(t, "changes", f.changes(got.Commit), "M a")
	equal(t, "dropped", got.Dropped, []string{"lib/inner/i", "lib/l", "lib/new", "lib/opencode.json", "unused/x"})
	equal(t, "reset", sh(t, f.tree(Work).Root(), list), "./a ./lib/inner/i ./lib/l 11")

	without := f.work("git rm -qf lib")
	equal(t, "removed", f.changes(without), "M .gitmodules, D lib")
	equal(t, "left behind", exists(f.treeAt(Verify, without).Root()+"/lib"), false)

	f.userCommits("printf 2 >lib/inner/i; git -C lib/inner commit -qam x; git -C lib commit -qam x")
	equal(t, "moved on", sh(t, f.tree(Work).Root(), list), "./a ./lib/inner/i ./lib/l 12")

	sh(t, f.repo, "git update-index --cacheinfo 160000,"+f.head[:39]+"0,lib --cacheinfo 160000,1"+f.head[1:39]+"1,lib; git commit -qm x")
	head, _ := f.Head(t.Context())
	mentions(t, tree.Reset(t.Context(), head, head, nil), "git submodule update")
}

func TestLFS(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git-lfs"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git-lfs is not installed")
	}
	repo := gittest.Init(t, nil)
	sh(t, repo, `git lfs install --local; git lfs track '*.bin'; echo big >a.bin; git add -A; git commit -qm 1; mv .git/lfs/objects .git/a
		echo late >late.bin; git add late.bin; git commit -qm 2; mv .git/lfs/objects .git/late; mv .git/a .git/lfs/objects`)
	f := mirrorOf(t, newStore(t), repo)
	f.userCommits("echo '[broken' >.lfsconfig; git config filter.lfs.process ''; git config filter.lfs.required false; git update-index --assume-unchanged *.bin")
	tree := f.tree(Work)
	equal(t, "filled", read(t, tree.Root(), "a.bin"), "big\n")
	equal(t, "a pointer is left", lfsObject([]byte(read(t, tree.Root(), "late.bin"))) != "", true)
	equal(t, "borrowed", tree.Borrowed(), []string{f.path("objects"), f.path("lfs", "objects")})
	sh(t, tree.Root(), "touch *.bin")
	equal(t, "empty", f.capture(tree).Empty, true)

	sh(t, repo, "cp -R .git/late/* .git/lfs/objects")
	tree = f.tree(Work)
	equal(t, "the agent's git", sh(t, tree.Root(), "rm .lfsconfig a.bin; touch late.bin; git checkout -q a.bin 2>/dev/null; git status -s; cat *.bin"), " D .lfsconfig\nbig\nlate")
	sh(t, tree.Root(), "echo new >new.bin")
	commit := f.capture(tree).Commit
	pointer, _ := f.ReadFile(t.Context(), commit, "new.bin")
	equal(t, "in another tree", read(t, f.treeAt(Verify, commit).Root(), "new.bin"), "new\n")
	must(t, f.Land(t.Context(), "night", "", commit))
	equal(t, "the user's copy", read(t, repo, ".git/lfs", lfsObject(pointer)), "new\n")
}
