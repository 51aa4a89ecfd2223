//go:build unix

package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"nightshift/internal/git"
	"nightshift/internal/testkit/gittest"
)

func TestRepository(t *testing.T) {
	project := gittest.Init(t, tree{".gitignore": "*.log\n", "kept.go": "kept", "edited.go": "old", "deleted.go": "gone"})
	gittest.Write(t, project, tree{
		"edited.go": "new", "new/file.go": "untracked", "debug.log": "ignored", "forced.log": "tracked",
		"node_modules/a/index.js": "installed", "node_modules/vendored.js": "tracked",
	})
	gittest.Git(t, project, "add", "--force", "forced.log", "node_modules/vendored.js")
	must(t, os.Remove(filepath.Join(project, "deleted.go")))
	must(t, os.Chmod(filepath.Join(project, "kept.go"), 0o755))
	modTime := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	must(t, os.Chtimes(filepath.Join(project, "kept.go"), modTime, modTime))

	start := time.Now()
	snap := fresh(t, project)
	holds(t, snap, tree{
		".gitignore": "*.log\n", "kept.go": "kept", "edited.go": "new", "new/file.go": "untracked",
		"forced.log": "tracked", "node_modules/vendored.js": "tracked",
	})
	equal(t, "base name", filepath.Base(snap.Dir), filepath.Base(project))
	equal(t, "TakenAt is now", snap.TakenAt.Before(start) || snap.TakenAt.After(time.Now()), false)
	file, _ := snap.Lookup("kept.go")
	equal(t, "file", file, File{Path: "kept.go", Hash: hashOf([]byte("kept")), Size: 4, ModTime: modTime})
	must(t, os.WriteFile(filepath.Join(project, "kept.go"), []byte("later"), 0o644))
	content, err := snap.ReadFile("kept.go")
	must(t, err)
	equal(t, "content after a write to the original", string(content), "kept")
	for _, path := range []string{"debug.log", "new", "../.git", "./kept.go", "KEPT.go", filepath.Join(project, "kept.go")} {
		if _, err := snap.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("ReadFile(%q): %v", path, err)
		}
	}
}

func TestKindsOfProject(t *testing.T) {
	files := tree{"top.go": "top", "lib/a.go": "a"}
	for name, setUp := range map[string]func() (string, tree){
		"empty": func() (string, tree) { return gittest.Init(t, nil), tree{} },
		"no commits": func() (string, tree) {
			dir := gittest.Init(t, nil)
			gittest.Write(t, dir, files)
			return dir, files
		},
		"linked worktree": func() (string, tree) {
			dir := gittest.Plain(t, nil)
			gittest.Git(t, gittest.Init(t, files), "worktree", "add", "--detach", dir)
			return dir, files
		},
		"mid-merge": func() (string, tree) {
			dir := gittest.Init(t, tree{"a": "base"})
			for _, branch := range []string{"theirs", "ours"} {
				gittest.Git(t, dir, "checkout", "-b", branch, "main")
				gittest.Write(t, dir, tree{"a": branch})
				gittest.Commit(t, dir, branch)
			}
			equal(t, "conflict", gittest.Command(t, dir, "merge", "theirs").Run() != nil, true)
			gittest.Write(t, dir, tree{"a": "half resolved"})
			return dir, tree{"a": "half resolved"}
		},
		"folder inside": func() (string, tree) {
			dir := gittest.Init(t, tree{".gitignore": "/[l]ib/*\n!a.go\n", "top.go": "top", "lib/a.go": "a", "lib/x": "ignored"})
			return filepath.Join(dir, "lib"), tree{"a.go": "a"}
		},
		"ignored folder": func() (string, tree) {
			dir := gittest.Init(t, tree{".gitignore": "tmp/\n", "tmp/try/a.go": "a", "tmp/try/.gitignore": "x", "tmp/try/x": ""})
			return filepath.Join(dir, "tmp", "try"), tree{"a.go": "a", ".gitignore": "x"}
		},
		"untracked folder in a cache": func() (string, tree) {
			dir := filepath.Join(gittest.Init(t, nil), ".cache", "try")
			gittest.Write(t, dir, files)
			return dir, files
		},
		"plain": func() (string, tree) {
			want := tree{"main.py": "main", ".gitignore": "\ufeff*.log\r\n", "sub/.gitignore": "!keep.log", "sub/keep.log": "", "venv/util.py": ""}
			dir := gittest.Plain(t, want)
			gittest.Write(t, dir, tree{"a.log": "", "sub/b.log": "", "sub/node_modules/x.js": "", "env3/pyvenv.cfg": "", "env3/bin/activate": ""})
			return dir, want
		},
		"plain with a repository inside": func() (string, tree) {
			dir := gittest.Plain(t, tree{"broken/.git": "gitdir: lost", "broken/b": "b"})
			must(t, os.Rename(gittest.Init(t, tree{"a": "a", ".gitignore": "x", "x": ""}), filepath.Join(dir, "repo")))
			return dir, tree{"repo/a": "a", "repo/.gitignore": "x", "broken/b": "b"}
		},
		"odd names": func() (string, tree) {
			want := tree{"-rf": "1", "line\nbreak": "2", "tab\t/two words": "3", `"q"\*`: "4", ":(top)x": "5", "日本語": "6"}
			if runtime.GOOS == "linux" {
				want["latin\xe9/\xff"] = "7"
			}
			dir := gittest.Init(t, want)
			want["new\nline\t"] = "8"
			gittest.Write(t, dir, want)
			return dir, want
		},
	} {
		project, want := setUp()
		t.Run(name, func(t *testing.T) {
			store := NewStore(t.TempDir())
			holds(t, takeOnce(t, store, project), want)
			holds(t, takeOnce(t, store, project), want)
		})
	}
}

func TestSubmodulesAndNestedRepositories(t *testing.T) {
	library := gittest.Init(t, tree{"lib.go": "lib"})
	project := gittest.Init(t, nil)
	for _, name := range []string{"present", "absent", "loop"} {
		gittest.Git(t, project, "submodule", "add", library, name)
	}
	gittest.Commit(t, project, "Add submodules")
	gittest.Git(t, project, "submodule", "deinit", "absent", "loop")
	must(t, os.Remove(filepath.Join(project, ".gitmodules")))
	must(t, os.Remove(filepath.Join(project, "loop")))
	must(t, os.Symlink(".", filepath.Join(project, "loop")))
	must(t, os.Rename(gittest.Init(t, tree{"n.go": "n"}), filepath.Join(project, "nested")))
	must(t, os.Rename(gittest.Init(t, tree{"c.go": "c"}), filepath.Join(project, "corrupt")))
	gittest.Write(t, project, tree{"present/new.go": "new", "corrupt/.git/index": "not an index"})

	snap := fresh(t, project)
	holds(t, snap, tree{"present/lib.go": "lib", "present/new.go": "new", "nested/n.go": "n"})
	equal(t, "withheld", snap.Withheld(), []Withheld{{"corrupt", Unreadable}, {"loop", Symlink}})
	exists(t, snap, map[string]bool{"absent": true, "absent/any/file": true, "present/other.go": false, "present/.git": false})
	holds(t, fresh(t, filepath.Join(project, "absent")), tree{})
}

func TestSparseCheckout(t *testing.T) {
	project := gittest.Init(t, tree{"in/a": "a", "out/deep/b": "b"})
	gittest.Git(t, project, "sparse-checkout", "set", "--cone", "--sparse-index", "in")
	snap := fresh(t, project)
	holds(t, snap, tree{"in/a": "a"})
	equal(t, "withheld", snap.Withheld(), nil)
	exists(t, snap, map[string]bool{"out": true, "out/deep/b": true, "out/c": false})
}

func exists(t *testing.T, snap *Snapshot, want map[string]bool) {
	t.Helper()
	got := map[string]bool{}
	for path := range want {
		got[path] = snap.Exists(path)
	}
	equal(t, "Exists", got, want)
}

func TestWithheld(t *testing.T) {
	outside := gittest.Plain(t, tree{"file": "outside"})
	kept := tree{"AGENTS.md": "rules", "docs-x": "", "docs/a.md": "a", "limit": strings.Repeat("x", maxFileSize)}
	project := gittest.Init(t, tree{"moved/file": "inside", "pipe": "", "conf/.env": "A=1", "app/.Claude/settings.json": "{}"})
	gittest.Write(t, project, kept)
	gittest.Write(t, project, tree{"deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\n", "big": kept["limit"] + "x"})
	must(t, os.RemoveAll(filepath.Join(project, "moved")))
	must(t, os.Symlink(outside, filepath.Join(project, "moved")))
	must(t, os.Symlink("docs/a.md", filepath.Join(project, "link")))
	must(t, os.Remove(filepath.Join(project, "pipe")))
	must(t, syscall.Mkfifo(filepath.Join(project, "pipe"), 0o600))

	snap := fresh(t, project)
	holds(t, snap, kept)
	equal(t, "withheld", snap.Withheld(), []Withheld{
		{"app/.Claude/settings.json", AgentSettings},
		{"big", TooLarge},
		{"conf/.env", Secret},
		{"deploy", Secret},
		{"link", Symlink},
		{"moved", Symlink},
		{"pipe", Unreadable},
	})
	exists(t, snap, map[string]bool{
		".": true, "docs": true, "docs/": true, "conf": true, "conf/.env": true, "big": true, "moved/any/thing": true,
		"Docs": false, "doc": false, "docs/A.md": false, "docs/a.md/x": false, "big/x": false, "..": false, "/docs": false,
	})
}

func TestUnreadableFileIsTriedAgain(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	files := tree{"file": "1", "folder/a": "2"}
	project, store := gittest.Plain(t, files), NewStore(t.TempDir())
	chmod := func(mode fs.FileMode) {
		must(t, errors.Join(os.Chmod(filepath.Join(project, "file"), mode), os.Chmod(filepath.Join(project, "folder"), mode)))
	}
	chmod(0)
	equal(t, "withheld", takeOnce(t, store, project).Withheld(), []Withheld{{"file", Unreadable}, {"folder", Unreadable}})
	chmod(0o700)
	holds(t, takeOnce(t, store, project), files)
}

func TestPathTooLongForTheCopyIsWithheld(t *testing.T) {
	limit := map[string]int{"linux": 4096, "darwin": 1024}[runtime.GOOS]
	project := gittest.Plain(t, tree{"a": "a"})
	deep := strings.Repeat(strings.Repeat("d", 49)+"/", (limit-len(project)-10)/50) + "f"
	gittest.Write(t, project, tree{deep: "deep"})
	snap := take(t, NewStore(filepath.Join(t.TempDir(), strings.Repeat("s", 100))), project, "job")
	equal(t, "withheld", snap.Withheld(), []Withheld{{deep, Unreadable}})
	equal(t, "paths", snap.Paths(), []string{"a"})
}

func TestOwnFoldersAreNotCopied(t *testing.T) {
	files := tree{"a": "a", "reports-old/x": "x"}
	for _, project := range []string{gittest.Init(t, files), gittest.Plain(t, files)} {
		gittest.Write(t, project, tree{"reports/digest.md": "d"})
		alias := filepath.Join(t.TempDir(), "alias")
		must(t, os.Symlink(project, alias))
		store := NewStore(filepath.Join(project, "home", "snapshots"), filepath.Join(alias, "reports"), project, filepath.Dir(project))
		takeOnce(t, store, project)
		holds(t, takeOnce(t, store, project), files)
	}
}

func TestNoRepositoryIsFoundAboveTheCopy(t *testing.T) {
	home := gittest.Init(t, tree{".claude/settings.json": "{}", ".github/hooks/a.json": "{}"})
	store := NewStore(filepath.Join(home, "snapshots"))
	for _, name := range []string{".claude", ".github", ".git"} {
		snap := takeOnce(t, store, filepath.Join(home, name))
		equal(t, "name of the copy", filepath.Base(snap.Dir), "project")
		if root, err := git.Root(t.Context(), snap.Dir); !errors.Is(err, git.ErrNotRepository) {
			t.Errorf("found %q, %v", root, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	files := tree{"a": "12345", "b": "12345", "c/d": "12345"}
	plain, repo := gittest.Plain(t, files), gittest.Init(t, files)
	for _, c := range []struct {
		project string
		files   int
		bytes   int64
		want    error
	}{
		{filepath.Join(plain, "lost"), 3, 15, ErrMissingProject},
		{filepath.Join(plain, "a"), 3, 15, ErrMissingProject},
		{filepath.Join(plain, "a", "b"), 3, 15, ErrMissingProject},
		{plain, 2, 15, ErrTooLarge},
		{repo, 2, 15, ErrTooLarge},
		{repo, 3, 14, ErrTooLarge},
		{repo, 3, 15, nil},
	} {
		store := NewStore(t.TempDir())
		store.maxFiles, store.maxBytes = c.files, c.bytes
		_, err := store.Take(t.Context(), c.project, "job")
		_, statErr := os.Stat(store.slotDir())
		if !errors.Is(err, c.want) || (err == nil) != (statErr == nil) {
			t.Errorf("%+v: got %v, and slots: %v", c, err, statErr)
		}
	}
}

func TestProjectIsNeverWrittenAndRunsNothing(t *testing.T) {
	project := gittest.Init(t, tree{".gitattributes": "* filter=x diff=x\n", "a": "a", "b": "b", "lib/c": "c"})
	gittest.Git(t, project, "submodule", "add", gittest.Init(t, tree{"s": "s"}), "sub")
	gittest.Commit(t, project, "Add a submodule")
	gittest.Git(t, project, "config", "core.untrackedCache", "true")
	for _, key := range []string{"core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external"} {
		for _, dir := range []string{project, filepath.Join(project, "sub")} {
			gittest.Git(t, dir, "config", key, "touch '"+project+"/ran'; cat #")
		}
	}
	gittest.Write(t, project, tree{"a": "edited", "b": "b", "lib/new": "new", "sub/s": "edited"}) // b makes the index stale
	record := func() map[string]string {
		state := map[string]string{}
		must(t, filepath.Walk(project, func(path string, info fs.FileInfo, err error) error {
			must(t, err)
			content, _ := os.ReadFile(path)
			state[path] = info.Mode().String() + info.ModTime().String() + string(content)
			return nil
		}))
		return state
	}
	before := record()
	for _, dir := range []string{project, filepath.Join(project, "lib")} {
		changes, err := fresh(t, dir).Since(t.Context(), "main")
		must(t, err)
		equal(t, "has changes", len(changes) > 0, true)
	}
	equal(t, "the project", record(), before)
}
