//go:build unix

package git

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/testkit/gittest"
)

func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

func open(t *testing.T, dir string) *Repo {
	t.Helper()
	repo, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func TestVersion(t *testing.T) {
	if version, err := Version(t.Context()); err != nil || !regexp.MustCompile(`^\d+\.\d+`).MatchString(version) {
		t.Errorf("got %q, %v", version, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Version(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Version(t.Context()); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("without git: %v", err)
	}
}

func TestNotARepository(t *testing.T) {
	t.Setenv("LANGUAGE", "de")
	bare := gittest.Plain(t, nil)
	gittest.Git(t, bare, "init", "--bare")
	for _, dir := range []string{t.TempDir(), bare, gittest.Plain(t, map[string]string{".git": "rubbish"})} {
		_, rootErr := Root(t.Context(), dir)
		if _, err := Open(t.Context(), dir); !errors.Is(err, ErrNotRepository) || !errors.Is(rootErr, ErrNotRepository) {
			t.Errorf("got %v and %v", err, rootErr)
		}
	}
}

func TestDubiousOwnership(t *testing.T) {
	dir := gittest.Init(t, map[string]string{"lib/a": ""})
	installed, _ := exec.LookPath("git")
	bin := t.TempDir()
	script := "#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec '" + installed + "' \"$@\"\n"
	if err := os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	_, err := Root(t.Context(), filepath.Join(dir, "lib"))
	if !errors.Is(err, ErrDubiousOwnership) || !strings.HasSuffix(err.Error(), "safe.directory "+dir+"`") {
		t.Errorf("got %v", err)
	}
}

func TestInsideAHook(t *testing.T) {
	dir, other := gittest.Init(t, map[string]string{"lib/a": ""}), gittest.Init(t, map[string]string{"lib/b": ""})
	t.Setenv("GIT_DIR", other+"/.git")
	t.Setenv("GIT_WORK_TREE", other)
	t.Setenv("GIT_INDEX_FILE", other+"/.git/index")
	if root, err := Root(t.Context(), dir+"/lib"); root != dir {
		t.Errorf("got %q, %v", root, err)
	}
	var files []File
	err := open(t, dir).Files(t.Context(), nil, func(f File) error {
		files = append(files, f)
		return nil
	})
	if diff := cmp.Diff([]File{{Path: "lib/a"}}, files); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestMergeBase(t *testing.T) {
	dir := gittest.Init(t, nil)
	start := gittest.Commit(t, dir, "Start")
	gittest.Git(t, dir, "checkout", "--orphan", "unrelated")
	gittest.Commit(t, dir, "Elsewhere")
	gittest.Git(t, dir, "checkout", "-b", "topic", "main")
	gittest.Commit(t, dir, "Topic")
	gittest.Git(t, dir, "checkout", "main")
	gittest.Commit(t, dir, "Main")
	shallow, unborn := t.TempDir(), gittest.Init(t, nil)
	gittest.Git(t, shallow, "clone", "--depth=1", "--no-single-branch", "file://"+dir, ".")

	for _, c := range []struct {
		dir, ref string
		want     error
	}{
		{dir, "topic", nil},
		{dir, "HEAD~1", nil},
		{dir, "typo", ErrUnknownRef},
		{dir, "", ErrUnknownRef},
		{dir, "--all", ErrUnknownRef},
		{dir, "^topic", ErrUnknownRef},
		{dir, "main..topic", ErrUnknownRef},
		{dir, "HEAD^{tree}", ErrUnknownRef},
		{dir, "@{upstream}", ErrUnknownRef},
		{dir, "HEAD@{99}", ErrUnknownRef},
		{dir, "unrelated", ErrNoMergeBase},
		{unborn, "HEAD", ErrUnknownRef},
		{shallow, "origin/topic", ErrShallow},
		{shallow, "HEAD~1", ErrShallow},
	} {
		if base, err := open(t, c.dir).MergeBase(t.Context(), c.ref); !errors.Is(err, c.want) || err == nil && base != start {
			t.Errorf("%q: got %q, %v; want %v", c.ref, base, err, c.want)
		}
	}
}

func TestBlobsOfAPartialClone(t *testing.T) {
	origin := gittest.Init(t, map[string]string{"a": "old"})
	gittest.Write(t, origin, map[string]string{"a": "a\nb", "empty": "", "large": "12345"})
	head := gittest.Commit(t, origin, "Change")
	gittest.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	dir := t.TempDir()
	gittest.Git(t, dir, "clone", "--filter=blob:none", "file://"+origin, ".")
	objects := gittest.Git(t, dir, "count-objects", "-v")

	id := func(content string) string { return BlobID([]byte(content), head) }
	blobs, err := open(t, dir).Blobs(t.Context(), []string{id("12345"), id(""), id("old"), id("a\nb")}, 4)
	if diff := cmp.Diff(map[string][]byte{id(""): {}, id("a\nb"): []byte("a\nb")}, blobs); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if now := gittest.Git(t, dir, "count-objects", "-v"); now != objects {
		t.Errorf("the clone fetched:\n%s", now)
	}
}

func FuzzOutput(f *testing.F) {
	f.Add("a\tb", "id blob 2\nab\n")
	f.Fuzz(func(t *testing.T, path, answer string) {
		entry, _ := parseTreeEntry("100644 blob id\t" + path)
		if file := parseFile("H 100644 id 0\t" + path + "x"); entry != (TreeEntry{Path: path, ID: "id"}) || file != (File{Path: path + "x"}) {
			t.Errorf("got %+v and %+v", entry, file)
		}
		if object, _ := readObject(bufio.NewReader(strings.NewReader(answer)), 10); len(object.Content) > 10 {
			t.Errorf("read %q", object.Content)
		}
	})
}

func FuzzIgnoreRules(f *testing.F) {
	f.Add("*.o\n/a/**/[b-c]\\ \n!{x}/", "a/b/c.o")
	f.Fuzz(func(t *testing.T, text, path string) {
		ParseIgnoreRules(text, "").Match(path, true)
		if ParseIgnoreRules(text+"\n!*", "").Match(path, false) {
			t.Error("the last rule did not win")
		}
	})
}
