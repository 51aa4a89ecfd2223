//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, path, content string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("%s holds %.40q (%v), want %q", path, got, err, content)
	}
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
	}
}

func TestCreatesAndReplaces(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"file", "a/b/file"} {
		must(t, Write(path, []byte("first"), 0o644))
		must(t, Write(path, []byte("2nd"), 0o640))
		wantFile(t, path, "2nd")
		wantMode(t, path, 0o640)
	}
	wantMode(t, "a", fs.ModeDir|0o700)
}

func TestFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("dotfiles/nightshift", 0o700))
	must(t, os.Symlink("dotfiles/nightshift", "home"))
	must(t, os.Symlink("../real.yaml", "home/config.yaml"))
	for _, content := range []string{"through a dangling link", "through a live one"} {
		must(t, Write("home/config.yaml", []byte(content), 0o600))
		wantFile(t, "dotfiles/real.yaml", content)
		wantFile(t, "home/config.yaml", content)
	}
}

func TestRefusesWhatIsNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("loop", "loop"))
	must(t, syscall.Mkfifo("pipe", 0o600))
	for path, want := range map[string]string{"loop": "symbolic links", "pipe": "not a regular file", ".": "not a regular file"} {
		if err := Write(path, nil, 0o600); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Write(%q) = %v, want %q", path, err, want)
		}
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	must(t, Write(path, []byte("old"), 0o600))

	// A size limit fails the write halfway, as a full disk does.
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	err := Write(path, make([]byte, 2<<20), 0o600)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	if !errors.Is(err, syscall.EFBIG) {
		t.Errorf("got %v, want the write's own error", err)
	}
	wantFile(t, path, "old")
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}
