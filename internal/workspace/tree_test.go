//go:build unix

package workspace

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nightshift/internal/git"
	"nightshift/internal/testkit/gittest"
)

func TestResetMendsAnything(t *testing.T) {
	t.Parallel()
	content := files{".gitignore": "*.log", "a": "a", "dir/b": "b", "dir/deep/c": "c"}
	for name, script := range map[string]string{
		"edits":               "echo x >a; rm dir/b; touch new x.log; mkdir -p empty/too",
		"same size and time":  "cp -p a ../was; printf x >a; touch -r ../was a",
		"modes":               "chmod +x a; chmod 0 dir/b",
		"read-only folders":   "mkdir -p x/y; touch x/y/z; chmod 0 x/y x; chmod 500 dir/deep dir .git/objects .git .",
		"link for a folder":   `rm -r dir; ln -s "$OUTSIDE" dir`,
		"link for a file":     `rm a; ln -s "$OUTSIDE/b" a`,
		"link for .git":       `rm -rf .git; ln -s "$OUTSIDE" .git`,
		"link for the root":   `cd ..; rm -rf "$OLDPWD"; ln -s "$OUTSIDE" "$OLDPWD"`,
		"swapped kinds":       "rm -r a dir; mkdir a; touch a/x dir",
		"special files":       "rm a; mkfifo a dir/.gitattributes",
		"nested repositories": "git init -q dir; git init -q new",
		"no .git":             "rm -rf .git",
		"a used .git":         "git commit -q --allow-empty -m x; git tag t; git branch b; echo x >a; git stash -q; git config x.y z; touch .git/index.lock",
		"a killed reset":      "rm a ../../state; touch ../../index.lock",
		"a torn index":        "rm a; printf DIRC >../../index",
		"an index gone wrong": "rm a; LC_ALL=C sed s/TREE/tree/ ../../index >../x; mv ../x ../../index",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, outside := setUp(t, content), gittest.Plain(t, files{"b": "mine"})
			sh(t, f.tree(Work).Root(), "OUTSIDE='"+outside+"'\n"+script)
			tree := f.tree(Work)
			equal(t, "files", onDisk(t, tree.Root()), content)
			equal(t, "outside", onDisk(t, outside), files{"b": "mine"})
			equal(t, "git", sh(t, tree.Root(), "touch a dir/b; git status -s; git config x.y || git show-ref --head"),
				f.head+" HEAD\n"+f.head+" "+workBranch)
			equal(t, "empty", f.capture(tree).Empty, true)
		})
	}
}

func TestResetKeeps(t *testing.T) {
	t.Parallel()
	repo := gittest.Init(t, files{"app/a": "", "vendor/tracked": "t", "vendor/old": ""})
	f := mirrorOf(t, newStore(t), repo+"/app")
	keep := []string{"node_modules", "/out/", "vendor"}
	kept := files{"node_modules/x/.git/HEAD": "", "new/deep/node_modules/y": "", "app/out/z": "", "vendor/fetched": ""}
	tree := f.tree(Work, keep...)
	gittest.Write(t, tree.Root(), kept)
	equal(t, "empty", f.capture(tree, keep...).Empty, true)
	gittest.Write(t, tree.Root(), files{"out/z": "", "new/deep/x": "", "vendor/tracked": "edited"})

	f.userCommits("rm vendor/old")
	maps.Copy(kept, files{"app/a": "", "vendor/tracked": "t"})
	equal(t, "files", onDisk(t, f.tree(Work, keep...).Root()), kept)
}

func TestFoldersKnownToBeTidy(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a/b/tracked": "", "a/c/tracked": "", "d/tracked": ""})
	gittest.Write(t, f.tree(Work).Root(), files{"a/b/deps/x": "", "d/deps/x": ""})
	tree := f.tree(Work, "deps")
	for len(tree.lastState().Tidy) < 4 { // until the disk's clock has moved on
		tree = f.tree(Work, "deps")
	}
	equal(t, "kept but not excluded", f.changes(f.capture(tree).Commit), "A a/b/deps/x, A d/deps/x")
	equal(t, "excluded", f.capture(tree, "deps").Empty, true)

	f.userCommits("rm -r a/b; touch a/c/other") // a/b stays in the tree, so a does not change
	tree = f.tree(Work, "deps")
	gittest.Write(t, tree.Root(), files{"a/b/new": "", "a/c/new": ""})
	equal(t, "changes", f.changes(f.capture(tree, "deps").Commit), "A a/b/new, A a/c/new")
	equal(t, "files", onDisk(t, f.tree(Work).Root()), files{"a/c/tracked": "", "a/c/other": "", "d/tracked": ""})
}

func TestResetToOtherContent(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": "", "gone": "", ".mcp.json": "{}"})
	content := f.work("echo 1 >a; rm gone; touch new; echo x >.mcp.json; mkdir .codex; touch .codex/x")
	tree := f.tree(Work)
	must(t, tree.Reset(t.Context(), f.head, content, nil))
	equal(t, "status", sh(t, tree.Root(), "git rev-parse HEAD; git status -s"), f.head+"\n M a\n D gone\n?? new")
	equal(t, "files", onDisk(t, tree.Root()), files{"a": "1\n", "new": ""})
	equal(t, "changes", f.changes(f.capture(tree).Commit), f.changes(content))
}

func TestAnUnfinishedResetCannotBeCaptured(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	tree := f.tree(Work)
	sh(t, tree.Root(), "rm a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	fails(t, tree.Reset(ctx, f.head, f.head, nil), context.Canceled)
	_, err := tree.Capture(t.Context(), CaptureOptions{Parent: f.head})
	fails(t, err, ErrNotReset)
}

func TestAGitThatOutlivesUsHoldsTheTree(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	tree := f.tree(Work)
	killed, err := tree.locked(t.Context())
	must(t, err)
	input, feed, err := os.Pipe()
	must(t, err)
	defer input.Close()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	orphan := killed.top(state{}, nil).git().WithInput(input)
	must(t, orphan.Stream(t.Context(), []string{"cat-file", "--batch"}, func(*bufio.Reader) error {
		defer feed.Close()
		killed.lock.file.Close() // as the kernel does for a killed process
		_, err := tree.locked(cancelled)
		fails(t, err, context.Canceled)
		return nil
	}))
	equal(t, "files", onDisk(t, f.tree(Work).Root()), files{"a": ""})
}

func TestCapture(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, changes string
		rewrote         bool
	}{
		"nothing":         {"touch a; mkdir empty; mkfifo dir/.gitignore dir/.gitattributes", "", false},
		"half committed":  {"echo 1 >a; git commit -qam x; git pack-refs --all; touch new; rm dir/b", "M a, D dir/b, A new", false},
		"hidden from git": {"git update-index --assume-unchanged a; echo 1 >a; echo new >.git/info/exclude; touch new", "M a, A new", false},
		"ignored":         {"touch x.log mine.tmp; echo 1 >kept.log; mkdir __pycache__ deps; touch __pycache__/x deps/x dir/.DS_Store", "M kept.log", false},
		"tracked litter":  {"echo 1 >old.pyc", "M old.pyc", false},
		"swapped kinds":   {"rm -r a dir; mkdir a; touch a/b; ln -s a dir", "D a, A a/b, A dir, D dir/b", false},
		"unreadable":      {"mkdir new; touch new/x; chmod 0 new/x new dir", "A new/x", false},
		"nested":          {"git init -q new; touch new/x; git init -q dir", "A new/x", false},
		"on a branch":     {"git checkout -qb topic; git commit -q --allow-empty -m x", "", false},
		"amended":         {"echo 1 >a; git commit -qa --amend -m x", "M a", true},
		"no .git":         {"rm -rf .git; touch new", "A new", true},
		"a FIFO for HEAD": {"rm .git/HEAD; mkfifo .git/HEAD", "", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, repo := newStore(t), gittest.Init(t, files{"a": "", "dir/b": "", "kept.log": "", "old.pyc": ""})
			gittest.Write(t, repo, files{".git/info/exclude": "*.log"})
			gittest.Write(t, store.dir+"/..", files{".config/git/ignore": "*.tmp"})
			f := mirrorOf(t, store, repo)
			tree := f.tree(Work)
			sh(t, tree.Root(), c.script)
			got := f.capture(tree, "deps")
			equal(t, "changes", f.changes(got.Commit), c.changes)
			want := Captured{Commit: got.Commit, Tree: sh(t, f.dir, "git rev-parse "+got.Commit+"^{tree}"), Empty: c.changes == "", Rewrote: c.rewrote}
			equal(t, "result", got, want)
			if !got.Empty {
				equal(t, "commit", sh(t, f.dir, "git show -s --format='%P %B' "+got.Commit), f.head+" Change\n")
			}
		})
	}
}

func TestCaptureTrackedOnlyTakesNoHalfOfABuild(t *testing.T) {
	f := setUp(t, files{"src/app.js": "a", "dist/index.html": "1.js", "dist/assets/1.js": "a"})
	tree := f.tree(Verify)
	must(t, os.Remove(filepath.Join(tree.Root(), "dist/assets/1.js")))
	gittest.Write(t, tree.Root(), files{"src/app.js": "a;", "dist/index.html": "2.js", "dist/assets/2.js": "a;"})
	got, err := tree.Capture(t.Context(), CaptureOptions{Parent: f.head, Message: "Format", TrackedOnly: true})
	must(t, err)
	set, err := f.Diff(t.Context(), f.head, got.Commit)
	must(t, err)
	if len(set.Files) != 1 || set.Files[0].Path != "src/app.js" {
		t.Errorf("committed %+v", set.Files)
	}
}

func TestCaptureTrackedOnly(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": "", "b": ""})
	tree := f.treeAt(Verify, f.work("touch added"))
	sh(t, tree.Root(), "echo formatted >added; rm b; touch report")
	f.capture(tree) // which must not make the report tracked
	got, err := tree.Capture(t.Context(), CaptureOptions{Parent: f.head, Message: "Format", TrackedOnly: true})
	must(t, err)
	equal(t, "files", onDisk(t, f.treeAt(Verify, got.Commit).Root()), files{"a": "", "b": "", "added": "formatted\n"})
}

func TestCaptureNamesWhatGitRefuses(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	tree := f.tree(Work)
	sh(t, tree.Root(), "touch git~1 b")
	got := f.capture(tree)
	equal(t, "changes and dropped", append(got.Dropped, f.changes(got.Commit)), []string{"git~1", "A b"})
}

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	odd := files{"-rf": "", ":(top)x": "", "a\nb": "", `q"\`: "", "é *": "", " x ": "", "trailing\r": ""}
	f := setUp(t, files{"unnormalised.txt": "1\r\n", "text": "1\n"})
	f.userCommits(`git config core.autocrlf true; git config core.safecrlf false; printf '*.bat eol=crlf\n*.sh eol=lf\n*.txt text\n' >.gitattributes
		git update-index --assume-unchanged unnormalised.txt; echo 1 >run.bat; echo 1 >run.sh; chmod +x run.sh; ln -s nowhere link`)
	f = mirrorOf(t, f.store, f.repo)
	tree := f.tree(Work)
	want := files{
		".gitattributes": "*.bat eol=crlf\r\n*.sh eol=lf\r\n*.txt text\r\n", "unnormalised.txt": "1\r\n",
		"text": "1\r\n", "run.bat": "1\r\n", "run.sh": "+x 1\n", "link": "-> nowhere",
	}
	equal(t, "files", onDisk(t, tree.Root()), want)
	equal(t, "status", sh(t, tree.Root(), "touch text run.* *.txt; git status -s ':!*.txt'"), "")
	equal(t, "empty", f.capture(tree).Empty, true)

	odd["new.bat"] = "2\r\n"
	gittest.Write(t, tree.Root(), odd)
	commit := f.capture(tree).Commit
	stored, _ := f.ReadFile(t.Context(), commit, "new.bat")
	equal(t, "stored", string(stored), "2\n")
	maps.Copy(want, odd)
	equal(t, "in another tree", onDisk(t, f.treeAt(Verify, commit).Root()), want)

	equal(t, "under new attributes", read(t, f.treeAt(Verify, f.work("echo '* eol=lf' >.gitattributes")).Root(), "text"), "1\n")
	f.tree(Verify)
	sh(t, f.repo, "git config core.autocrlf false")
	equal(t, "under new settings", read(t, mirrorOf(t, f.store, f.repo).tree(Verify).Root(), "text"), "1\n")
}

// Whatever is done to reused trees, a capture agrees with `git add`, and a reset
// with what was captured.
func TestRandomEdits(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"start": ""})
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	commits, contents := []string{f.head}, map[string]files{f.head: {"start": ""}}
	for n := range 40 {
		base := pick(append(commits, commits[len(commits)-1:]...)[len(commits)*(n%2):]...)
		tree := f.treeAt(Work, base)
		equal(t, "work", onDisk(t, tree.Root()), contents[base])
		for range 4 {
			name, err := vacate(tree.Root(), pick("", "a/", "a/a/", "a-b/")+pick("a", "a.b", "a0", "b"))
			must(t, err)
			switch random.IntN(4) {
			case 0:
				must(t, os.Symlink(pick("a", ".."), name))
			case 1, 2:
				must(t, os.WriteFile(name, fmt.Append(nil, n%3), []os.FileMode{0o644, 0o755}[random.IntN(2)]))
			}
		}
		got := f.capture(tree)
		equal(t, "tree", got.Tree, sh(t, tree.Root(), "git add -A; git write-tree"))
		commits, contents[got.Commit] = append(commits, got.Commit), onDisk(t, tree.Root())
		maps.DeleteFunc(contents[got.Commit], func(_, content string) bool { return content == "/" })
		equal(t, "verify", onDisk(t, f.treeAt(Verify, got.Commit).Root()), contents[got.Commit])
	}
}

func TestCopy(t *testing.T) {
	t.Parallel()
	repo, outside := gittest.Init(t, files{".gitignore": ".env*\ncerts\n.claude\n", "app/a": ""}), gittest.Plain(t, files{"secret": "s"})
	gittest.Write(t, repo, files{".env": "top", "app/.env": "e", "app/certs/x/key": "k", "app/deep/.env": "", "app/new": "", "app/.claude/x": ""})
	sh(t, repo, "ln -s "+outside+"/secret app/.env.far; ln -s .env app/.env.near")
	f := mirrorOf(t, newStore(t), repo+"/app")
	tree := f.tree(Work)
	sh(t, tree.Dir(), "ln -s "+outside+" certs; ln -s "+outside+"/secret .env")
	must(t, tree.Copy([]string{"../.env", "/.env*", "certs/", "new", "absent", ".claude"}))
	sh(t, tree.Root(), "rm .gitignore")
	equal(t, "files", onDisk(t, tree.Root()), files{
		".env": "top", "app/a": "", "app/.env": "e", "app/.env.far": "s", "app/.env.near": "-> .env", "app/certs/x/key": "k",
	})
	equal(t, "outside", onDisk(t, outside), files{"secret": "s"})
	equal(t, "changes", f.changes(f.capture(tree).Commit), "D .gitignore")
	mentions(t, tree.Copy([]string{"../../x"}), "must stay inside")
}

func TestCheckCase(t *testing.T) {
	t.Parallel()
	for paths, clash := range map[string]bool{"a/b a/c b": false, "README readme": true, "Docs/a docs/b": true} {
		var x index
		for path := range strings.FieldsSeq(paths) {
			x.Entries = append(x.Entries, git.IndexEntry{Path: path})
		}
		equal(t, paths, x.checkCase() != nil, clash)
	}
}
