//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nightshift/internal/testkit/gittest"
)

// files maps slash-separated paths to content.
type files = map[string]string

// fixture is a user's repository with its mirror.
type fixture struct {
	*Mirror
	tb   testing.TB
	repo string
	head string
}

func newStore(tb testing.TB, environ ...string) *Store {
	tb.Helper()
	home := gittest.Plain(tb, nil)
	base := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	return NewStore(filepath.Join(home, `night: "shift"`), append(base, environ...))
}

func setUp(tb testing.TB, content files) *fixture {
	tb.Helper()
	return mirrorOf(tb, newStore(tb), gittest.Init(tb, content))
}

func mirrorOf(tb testing.TB, store *Store, project string) *fixture {
	tb.Helper()
	m, err := store.Open(tb.Context(), project)
	must(tb, err)
	f := &fixture{Mirror: m, tb: tb, repo: m.Root()}
	f.head, err = m.Head(tb.Context())
	must(tb, err)
	return f
}

// tree returns a tree at the user's HEAD.
func (f *fixture) tree(role Role, keep ...string) *Tree {
	f.tb.Helper()
	return f.treeAt(role, f.head, keep...)
}

func (f *fixture) treeAt(role Role, commit string, keep ...string) *Tree {
	f.tb.Helper()
	tree, err := f.Acquire(f.tb.Context(), "job", role)
	must(f.tb, err)
	must(f.tb, tree.Reset(f.tb.Context(), commit, commit, keep))
	return tree
}

func (f *fixture) capture(tree *Tree, exclude ...string) Captured {
	f.tb.Helper()
	captured, err := tree.Capture(f.tb.Context(), CaptureOptions{Parent: f.head, Message: "Change", Exclude: exclude})
	must(f.tb, err)
	return captured
}

// work returns a commit on HEAD of what a script does in the Work tree.
func (f *fixture) work(script string) string {
	f.tb.Helper()
	tree := f.tree(Work)
	sh(f.tb, tree.Root(), script)
	return f.capture(tree).Commit
}

// userCommits runs a script in the user's checkout, and makes its result HEAD.
func (f *fixture) userCommits(script string) {
	f.tb.Helper()
	sh(f.tb, f.repo, script+"\ngit add -A; git commit -qm Next")
	head, err := f.Head(f.tb.Context())
	must(f.tb, err)
	f.head = head
}

// changes lists how a commit differs from HEAD, as in "A new, M old".
func (f *fixture) changes(commit string) string {
	f.tb.Helper()
	out := gittest.Git(f.tb, f.dir, "-c", "core.quotePath=false", "diff-tree", "-r", "--name-status", f.head, commit)
	return strings.NewReplacer("\t", " ", "\n", ", ").Replace(out)
}

// sh runs a script, as the user or an agent would, and returns its output.
func sh(tb testing.TB, dir, script string) string {
	tb.Helper()
	cmd := gittest.Command(tb, dir)
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-ec", script}
	cmd.Env = append(cmd.Env, "HOME="+os.DevNull, "GIT_ALLOW_PROTOCOL=file", "GIT_AUTHOR_NAME=Test", "GIT_COMMITTER_NAME=Test", "EMAIL=test@example.com",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false")
	out, err := cmd.CombinedOutput()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// onDisk describes all below dir but its .git. A link is "-> target", an
// executable starts with "+x ", and an empty folder is "/".
func onDisk(tb testing.TB, dir string) files {
	tb.Helper()
	found := files{}
	must(tb, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		must(tb, err)
		name := strings.TrimPrefix(path, dir+"/")
		info, err := d.Info()
		switch {
		case name == ".git" && d.IsDir():
			return fs.SkipDir
		case d.IsDir():
			if children, _ := names(path); len(children) == 0 {
				found[name] = "/"
			}
		case d.Type() == fs.ModeSymlink:
			target, _ := os.Readlink(path)
			found[name] = "-> " + target
		case !d.Type().IsRegular() || info.Mode()&0o400 == 0:
			found[name] = info.Mode().String()
		case info.Mode()&0o100 != 0:
			found[name] = "+x " + read(tb, path)
		default:
			found[name] = read(tb, path)
		}
		return err
	}))
	return found
}

func read(tb testing.TB, path ...string) string {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(tb, err)
	return string(content)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func fails(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Fatalf("got %v, want %v", err, want)
	}
}

func mentions(tb testing.TB, err error, text string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		tb.Fatalf("got %v, want an error with %q", err, text)
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		tb.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
