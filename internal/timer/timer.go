// Package timer installs the system timer that calls nightshift: a managed block
// in the user's crontab or, on macOS, where cron cannot reach the keychain, two
// launchd agents.
//
// The installed timer is the only record of itself, and is parsed back on
// demand. A crontab that cannot be read or understood is never written.
package timer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Timer is one way to have the system call nightshift.
type Timer interface {
	// Name is "cron" or "launchd".
	Name() string
	// Install replaces whatever was installed before. It is safe to repeat.
	Install(ctx context.Context, plan Plan) error
	// Remove is safe to repeat.
	Remove(ctx context.Context) error
	// Installed reads the plan back. Of nightshift-cli's block or one that was
	// edited by hand, it gives what can be read and leaves the rest zero.
	Installed(ctx context.Context) (Plan, bool, error)
	// Running is false only if the daemon behind the timer is known not to run.
	Running(ctx context.Context) bool
	// Preview is the text that Install would put in place.
	Preview(plan Plan) (string, error)
}

// New returns this system's timer, which finds its tools on environ's PATH.
func New(environ []string) Timer {
	table := cron{environ: environ, root: os.DirFS("/")}
	if runtime.GOOS == "darwin" {
		return launchd{environ: environ, cron: table}
	}
	return table
}

// environment is a list of NAME=value, in which the last of a name counts.
type environment []string

func (env environment) get(name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// run runs a tool from the environment's PATH and returns its output. The error
// is [exec.ErrNotFound] if there is none, and a [*toolError] if it fails.
func (env environment) run(ctx context.Context, stdin *os.File, tool string, args ...string) (string, error) {
	for _, dir := range filepath.SplitList(env.get("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, tool))
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Env = slices.Concat(env, []string{"LC_ALL=C"}) // we read its messages
		if stdin != nil {
			cmd.Stdin = stdin
		}
		out, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = &toolError{tool + " " + strings.Join(args, " "), exit.ExitCode(), string(bytes.TrimSpace(exit.Stderr))}
		}
		return string(out), err
	}
	return "", &exec.Error{Name: tool, Err: exec.ErrNotFound}
}

type toolError struct {
	command string
	status  int
	message string
}

func (e *toolError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("`%s` failed with status %d: %s", e.command, e.status, e.message), ": ")
}

// replaceFile leaves the old content or the new in a private file, never a part.
func replaceFile(path, content string) error {
	staged := path + ".new"
	if err := os.WriteFile(staged, []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(staged, path)
}
