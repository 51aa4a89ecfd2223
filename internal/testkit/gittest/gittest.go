// Package gittest makes real git repositories for tests. The git that it runs
// sees none of the developer's configuration, and the test's environment is
// left as it is, so it suits parallel tests.
package gittest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Init makes a repository on the branch main and returns its real path. The
// files, keyed by slash-separated path, become its first commit; without any,
// it has no commit.
func Init(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := Plain(tb, files)
	Git(tb, dir, "init", "--quiet", "--initial-branch=main", "--template=")
	if len(files) > 0 {
		Commit(tb, dir, "Start")
	}
	return dir
}

// Plain makes a folder of files that is no repository and returns its real path.
func Plain(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	Write(tb, dir, files)
	return dir
}

// Write creates or replaces files below dir, along with their folders.
func Write(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
}

// Commit commits every change in dir and returns the commit's id.
func Commit(tb testing.TB, dir, message string) string {
	tb.Helper()
	Git(tb, dir, "add", "--all")
	Git(tb, dir, "commit", "--quiet", "--allow-empty", "--message", message)
	return Git(tb, dir, "rev-parse", "HEAD")
}

// Git runs git in dir and returns its output without the final newline. The
// test fails if git does.
func Git(tb testing.TB, dir string, args ...string) string {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := Command(tb, dir, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Command prepares what Git runs, for a test that expects git to fail.
func Command(tb testing.TB, dir string, args ...string) *exec.Cmd {
	tb.Helper()
	settings := []string{
		"-c", "user.name=Test",
		"-c", "user.email=test@example.com",
		"-c", "protocol.file.allow=always", // submodules from local folders
		"-c", "gc.auto=0", // nothing may go on writing in the background
		"-c", "maintenance.auto=false",
	}
	cmd := exec.CommandContext(tb.Context(), "git", append(settings, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"LC_ALL=C",
	}
	return cmd
}
