//go:build unix

package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"nightshift/internal/change"
	"nightshift/internal/git"
	"nightshift/internal/testkit/gittest"
)

func TestOpenRefuses(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	_, err := store.Open(t.Context(), t.TempDir())
	fails(t, err, git.ErrNotRepository)
	_, err = store.Open(t.Context(), gittest.Init(t, nil))
	fails(t, err, ErrNoCommit)
	repo := gittest.Init(t, files{"a": ""})
	gittest.Write(t, repo, files{"untracked/a": ""})
	_, err = store.Open(t.Context(), repo+"/untracked")
	fails(t, err, ErrNoCommit)
	_, err = store.Open(t.Context(), filepath.Join(t.TempDir(), "gone"))
	mentions(t, err, "there is no folder")
	equal(t, "a store was made", exists(store.dir), false)
}

func TestKindsOfClone(t *testing.T) {
	t.Parallel()
	const history = `mkdir app; for n in 1 2 3; do echo $n >app/a; git add -A; git commit -qm $n; done; git config uploadpack.allowFilter true; cd ..`
	for name, c := range map[string]struct{ format, clone, log string }{
		"plain":     {"sha1", `git clone -q origin user`, "3 2 1"},
		"sha256":    {"sha256", `cp -R origin user`, "3 2 1"},
		"detached":  {"sha1", `git clone -q origin user; git -C user checkout -q --detach`, "3 2 1"},
		"linked":    {"sha1", `git -C origin worktree add -q ../user`, "3 2 1"},
		"borrowing": {"sha1", `git clone -q --shared origin user`, "3 2 1"},
		"shallow":   {"sha1", `git clone -q --depth=2 "file://$PWD/origin" user`, "3 2"},
		"blobless":  {"sha1", `git clone -q --filter=blob:none "file://$PWD/origin" user; rm -rf origin`, "3 2 1"},
		"treeless":  {"sha1", `git clone -q --filter=tree:0 "file://$PWD/origin" user; rm -rf origin`, "3 2 1"},
		"sparse":    {"sha1", `git clone -q origin user; git -C user sparse-checkout set app`, "3 2 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := gittest.Plain(t, nil)
			sh(t, dir, "git init -q -b main --object-format="+c.format+" origin; cd origin;"+history+"\n"+c.clone)
			f := mirrorOf(t, newStore(t), dir+"/user/app")
			tree := f.tree(Work)
			equal(t, "places", []string{f.Root(), f.Subdir(), tree.Dir()}, []string{dir + "/user", "app", tree.Root() + "/app"})
			equal(t, "log", sh(t, tree.Dir(), `git status -s; git remote; echo $(git log --format=%s)`), c.log)
			commit := f.work("echo 4 >app/a; git commit -qam mine")
			must(t, f.Land(t.Context(), "night", "", commit))
			equal(t, "landed", sh(t, f.repo, "git fsck --no-dangling --no-progress; git show night:app/a"), "4")

			f.userCommits("echo 5 >app/a")
			equal(t, "next", onDisk(t, f.tree(Verify).Root()), files{"app/a": "5\n"})
		})
	}
}

func TestPartialCloneGainsOldFiles(t *testing.T) {
	t.Parallel()
	origin, dir := setUp(t, files{"a": "old", "far/b": "b"}), gittest.Plain(t, nil)
	origin.userCommits("git config uploadpack.allowFilter true; echo new >a")
	sh(t, dir, "git clone -q --sparse --filter=blob:none file://"+origin.repo+" .")
	m, err := newStore(t).Open(t.Context(), dir)
	must(t, err)
	_, err = m.Head(t.Context())
	mentions(t, err, "git sparse-checkout disable")

	sh(t, dir, "git sparse-checkout disable")
	mirrorOf(t, m.store, dir)
	sh(t, dir, "git checkout -q HEAD~")
	equal(t, "files", onDisk(t, mirrorOf(t, m.store, dir).tree(Work).Root()), files{"a": "old", "far/b": "b"})
}

func TestManyFetchesPruneNothing(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	commit := f.work("echo mine >a")
	for n := range maxPacks + 1 {
		f.userCommits(fmt.Sprintf("echo %d >a", n))
	}
	if packs, _ := filepath.Glob(f.path("objects", "pack", "*.pack")); len(packs) > maxPacks/2 {
		t.Errorf("%d packs", len(packs))
	}
	equal(t, "kept", sh(t, f.dir, "git fsck --no-progress 2>/dev/null; git show "+commit+":a"), "mine")
}

func TestConcurrentJobs(t *testing.T) {
	t.Parallel()
	store, repo := newStore(t), gittest.Init(t, files{"a": ""})
	var group sync.WaitGroup
	for n := range 6 {
		group.Go(func() {
			holder := fmt.Sprint("job", n)
			t.Run(holder, func(t *testing.T) {
				f := mirrorOf(t, NewStore(store.dir, store.environ), repo)
				tree, err := f.Acquire(t.Context(), holder, Work)
				must(t, err)
				must(t, tree.Reset(t.Context(), f.head, f.head, nil))
				gittest.Write(t, tree.Root(), files{holder: ""})
				commit := f.capture(tree).Commit
				equal(t, "changes", f.changes(commit), "A "+holder)
				must(t, f.Land(t.Context(), holder, "", commit))
			})
		})
	}
	group.Wait()
	mirrors, _ := filepath.Glob(store.path("mirrors", "*", "HEAD"))
	equal(t, "mirrors", len(mirrors), 1)
}

func TestWorkingState(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{".gitignore": "*.log", "edited": "", "gone": "", "moved": "m", "dir/x": "", "file": ""})
	commit, err := f.WorkingState(t.Context())
	must(t, err)
	equal(t, "clean", commit, f.head)

	sh(t, f.repo, `echo 1 >edited; rm gone; git mv moved there; mkdir new; echo 2 >'new/a b'; echo 3 >x.log
		rm -r dir file; ln -s new dir; mkdir file; touch file/y; git init -q nested`)
	before := onDisk(t, f.repo+"/.git")
	paths, err := f.Uncommitted(t.Context())
	must(t, err)
	equal(t, "paths", paths, []string{"dir", "dir/x", "edited", "file", "file/y", "gone", "moved", "nested", "new/a b", "there"})
	commit, err = f.WorkingState(t.Context())
	must(t, err)
	equal(t, "changes", f.changes(commit), "A dir, D dir/x, M edited, D file, A file/y, D gone, D moved, A new/a b, A there")
	equal(t, "the user's .git", onDisk(t, f.repo+"/.git"), before)
}

func TestDiff(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"edit": "1\n2\n", "gone": "g\n", "mode": "m\n", "dir/x": ""})
	commit := f.work(`printf '1\n3\n4\n' >edit; rm gone; chmod +x mode; ln -s edit ':a b c d e'; printf 'a\0' >binary
		echo '* -diff' >.gitattributes; head -c 8388609 /dev/zero >large; rm -r dir; touch dir.go`)
	set, err := f.Diff(t.Context(), f.head, commit)
	must(t, err)
	text := func(mode change.Mode, content string) change.Version {
		return change.Version{Mode: mode, Size: int64(len(content)), Content: []byte(content)}
	}
	equal(t, "set", set, change.Set{Base: f.head, Commit: commit, Files: []change.File{
		{Path: ".gitattributes", After: text(change.Regular, "* -diff\n"), Added: 1},
		{Path: ":a b c d e", After: text(change.Symlink, "edit"), Added: 1},
		{Path: "binary", After: text(change.Regular, "a\x00")},
		{Path: "dir.go", After: text(change.Regular, "")},
		{Path: "dir/x", Before: text(change.Regular, "")},
		{Path: "edit", Before: text(change.Regular, "1\n2\n"), After: text(change.Regular, "1\n3\n4\n"), Added: 2, Removed: 1},
		{Path: "gone", Before: text(change.Regular, "g\n"), Removed: 1},
		{Path: "large", After: change.Version{Mode: change.Regular, Size: change.MaxContent + 1}},
		{Path: "mode", Before: text(change.Regular, "m\n"), After: text(change.Executable, "m\n")},
	}})

	whole, err := f.Patch(t.Context(), f.head, commit, 1<<20)
	must(t, err)
	exact, _ := f.Patch(t.Context(), f.head, commit, len(whole))
	cut, _ := f.Patch(t.Context(), f.head, commit, 200)
	start, isCut := strings.CutSuffix(cut, "\n[the rest of the diff is left out]\n")
	if !strings.Contains(whole, "-2\n+3\n+4\n") || exact != whole || len(cut) > 200 || !isCut || !strings.HasPrefix(whole, start) {
		t.Errorf("whole:\n%s\ncut:\n%s", whole, cut)
	}

	content, err := f.ReadFile(t.Context(), commit, "./:a b c d e")
	must(t, err)
	equal(t, "content", string(content), "edit")
	_, err = f.ReadFile(t.Context(), commit, "large")
	fails(t, err, ErrTooLarge)
	for _, name := range []string{"large", "dir", "dir/", "edit/x", "ed*", "", "../edit", "/edit"} {
		_, err := f.ReadFile(t.Context(), f.head, name)
		fails(t, err, fs.ErrNotExist)
	}
	_, err = f.Diff(t.Context(), "--output=x", commit)
	mentions(t, err, "not the full id")
	_, err = f.TreeOf(t.Context(), strings.Repeat("1", 40))
	fails(t, err, git.ErrUnknownRef)
}

func TestDiffRefusesTooManyFiles(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	commit := sh(t, f.dir, fmt.Sprintf(`seq 0 %d | sed "s/^/100644 blob %s	/" | git mktree | xargs git commit-tree -m Many`, maxDiffFiles, git.BlobID(nil, f.head)))
	_, err := f.Diff(t.Context(), f.head, commit)
	fails(t, err, ErrTooLarge)
}

func FuzzDiffReader(f *testing.F) {
	f.Add(":100644 100755 a b M\x00path\x001\t2\tpath")
	f.Fuzz(func(t *testing.T, output string) {
		var d diffReader
		for record := range strings.SplitSeq(output, "\x00") {
			if d.read(record) == nil && (len(d.ids) != len(d.files) || d.counted > len(d.files)) {
				t.Fatalf("got %+v", d)
			}
		}
	})
}

func TestRebase(t *testing.T) {
	t.Parallel()
	const lines = "1\n2\n3\n4\n5\n6\n7\n8\n"
	f := setUp(t, files{"a": lines, "old": "x" + lines, "gone": "g", "other": ""})
	base := f.head
	mine := f.work(`printf '1\n2\n3\n4\n5\n6\n7\nmine\n' >a; echo 9 >>old; rm gone; echo n >new`)
	clash := f.work(`echo clash >a`)
	f.userCommits(`printf 'theirs\n2\n3\n4\n5\n6\n7\n8\n' >a; git mv old renamed`)

	commit, err := f.Rebase(t.Context(), mine, f.head)
	must(t, err)
	equal(t, "files", onDisk(t, f.treeAt(Verify, commit).Root()),
		files{"a": "theirs\n2\n3\n4\n5\n6\n7\nmine\n", "renamed": "x" + lines + "9\n", "new": "n\n", "other": ""})
	show := "git show -s --format='%an %ae %ad %B' "
	equal(t, "author and message", sh(t, f.dir, show+commit), sh(t, f.dir, show+mine))
	for ancestor, want := range map[string]bool{f.head: true, base: true, commit: true, mine: false} {
		got, err := f.Contains(t.Context(), commit, ancestor)
		must(t, err)
		equal(t, "contains", got, want)
	}
	same, _ := f.Rebase(t.Context(), mine, base)
	equal(t, "onto its parent", same, mine)
	_, err = f.Rebase(t.Context(), clash, f.head)
	fails(t, err, ErrConflict)
	mentions(t, err, "conflict in a")
	_, err = f.Rebase(t.Context(), base, f.head)
	mentions(t, err, "one parent")
}

func TestIdentity(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	const show = "git show -s --format='%an <%ae>, %cn <%ce>' "
	equal(t, "nobody", sh(t, f.dir, show+f.work("touch b")), "nightshift <nightshift@localhost>, nightshift <nightshift@localhost>")

	global := filepath.Join(f.user.getenv("HOME"), ".gitconfig")
	must(t, os.WriteFile(global, []byte("[user]\nname = A \\\"B\\\" #\nemail = home@example.com\n[commit]\ngpgSign\n[gpg]\nprogram = false\n"), 0o600))
	sh(t, f.repo, "git config user.email work@example.com")
	f = mirrorOf(t, f.store, f.repo)
	equal(t, "the agent's", sh(t, f.tree(Work).Root(), "git config user.name"), `A "B"`)
	equal(t, "the user's", sh(t, f.dir, show+f.work("touch b")), `A "B <work@example.com>, A "B <work@example.com>`)
}
