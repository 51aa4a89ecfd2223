// Package git reads repositories through the user's own git.
//
// A repository is somebody's working copy and may come from anywhere, so this
// package keeps two promises. It writes nothing: only plumbing runs, the index
// is never refreshed, and a partial clone never fetches. And it starts no
// program that a repository's configuration names: no command here compares or
// converts working files, which is where filters and textconv run, and the file
// system monitor, hooks and the pager are switched off.
//
// The directory passed in decides which repository is read. Variables such as
// GIT_DIR, which a calling hook leaves in the environment, are ignored.
package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Version returns the version of the installed git, such as "2.39.5".
func Version(ctx context.Context) (string, error) {
	out, err := output(ctx, "", "version")
	return strings.TrimPrefix(out, "git version "), err
}

// output runs git in dir and returns what it prints, less the final newline.
func output(ctx context.Context, dir string, args ...string) (string, error) {
	var out strings.Builder
	err := stream(ctx, dir, args, nil, func(r *bufio.Reader) error {
		_, err := r.WriteTo(&out)
		return err
	})
	return strings.TrimSuffix(out.String(), "\n"), err
}

// records runs git in dir and visits each NUL-terminated record that it prints.
func records(ctx context.Context, dir string, args []string, visit func(string) error) error {
	return stream(ctx, dir, args, nil, func(r *bufio.Reader) error {
		for {
			record, err := r.ReadString(0)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if err := visit(record[:len(record)-1]); err != nil {
				return err
			}
		}
	})
}

// stream runs git in dir while read consumes its output. An error from read
// stops git.
func stream(ctx context.Context, dir string, args []string, stdin io.Reader, read func(*bufio.Reader) error) error {
	// An empty core.fsmonitor means "off" to every git; "false" names a program
	// to those before 2.36.
	global := []string{"--no-pager", "-C", dir, "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append(global, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = environment(), stdin, &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return ErrNotInstalled
	} else if err != nil {
		return err
	}
	readErr := read(bufio.NewReaderSize(stdout, 64<<10))
	stdout.Close() // A git with more to say ends on the broken pipe.
	waitErr := cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case readErr != nil && !errors.Is(readErr, io.EOF), waitErr == nil:
		return readErr
	default:
		return classify(dir, args[0], cmd.ProcessState.ExitCode(), stderr.String())
	}
}

// environment keeps, of git's own variables, only those that say where git and
// the user's configuration are and how far to look for a repository.
func environment() []string {
	kept := []string{
		"GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=",
		"GIT_CONFIG_COUNT=", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_",
		"GIT_EXEC_PATH=", "GIT_CEILING_DIRECTORIES=", "GIT_DISCOVERY_ACROSS_FILESYSTEM=",
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") &&
			!slices.ContainsFunc(kept, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	return append(env,
		"LC_ALL=C", // classify reads the messages
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=", // stops the fetch in a git too old for the line above
	)
}
