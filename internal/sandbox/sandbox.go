package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Options describe the machine and the person's choices.
type Options struct {
	// Off keeps the allow-listed environment and the clean-up of processes, and
	// confines nothing.
	Off bool
	// Environ is the person's environment.
	Environ []string
	// Home is nightshift's own.
	Home string
	// Domains is the sandbox_domains setting: "host", "*.host", "host:port" or a URL.
	Domains []string
}

// Sandbox makes boxes. It is safe for concurrent use.
type Sandbox struct {
	options Options
	env     environment
	system  string // as in runtime.GOOS
	ready   atomic.Bool

	// The person's machine is looked at once.
	privacy func() privacy
	tools   func() tools
	mirrors func() mirrors
}

// New touches nothing.
func New(options Options) *Sandbox {
	s := &Sandbox{options: options, env: environment{}.with(options.Environ...), system: runtime.GOOS}
	s.privacy = sync.OnceValue(func() privacy { return findPrivacy(s.env, options.Home) })
	s.mirrors = sync.OnceValue(func() mirrors { return findMirrors(s.env) })
	s.tools = sync.OnceValue(func() tools { return findTools(s.env, s.privacy()) })
	return s
}

// UnavailableError says why this machine cannot confine programs.
type UnavailableError struct{ Cause, Cure string }

func (e *UnavailableError) Error() string {
	return "no sandbox: " + e.Cause + "; " + e.Cure + ", or set `sandbox: off` to run agents and checks unconfined"
}

// Ready tries the sandbox out. The error is an [*UnavailableError] if the
// machine is at fault. A success is remembered.
func (s *Sandbox) Ready(ctx context.Context) error {
	if s.options.Off || s.ready.Load() {
		return nil
	}
	result, err := s.Box(Policy{}).Run(ctx, Command{Script: ":"})
	if failure, ok := errors.AsType[setupError](err); ok {
		return &UnavailableError{failure.Error(), cureFor(string(failure))}
	}
	if err == nil && result.ExitCode != 0 {
		return &UnavailableError{"a shell does not run in it", "make sure that nightshift is not itself in a sandbox"}
	}
	s.ready.Store(err == nil)
	return err
}

// setupError is what bubblewrap said when it could not build a cell.
type setupError string

func (e setupError) Error() string { return "the sandbox did not start: " + string(e) }

// launcher finds the program that builds cells.
func (s *Sandbox) launcher() (string, error) {
	switch s.system {
	case "darwin":
		return "/usr/bin/sandbox-exec", nil
	case "linux":
		if path, found := s.env.lookPath("bwrap"); found {
			return path, nil
		}
		return "", &UnavailableError{"bwrap is not on PATH", "install the package bubblewrap"}
	}
	return "", errors.New("nightshift has a sandbox on Linux and macOS only; on Windows, use WSL")
}

// passed is the part of the person's environment that every program gets.
func (s *Sandbox) passed() environment {
	env := s.env.only(slices.Concat(settings, authorities, routes)...).with(s.mirrors().env.pairs()...)
	if s.options.Off {
		return env.with(s.env.only(slices.Concat(toolVariables(), []string{"TMPDIR", "XDG_*_HOME"})...).pairs()...)
	}
	return env
}

// lookPath finds a program on this environment's PATH, which may not be ours.
func (e environment) lookPath(name string) (string, bool) {
	for _, dir := range e.searchPath() {
		if path := filepath.Join(dir, name); isProgram(path) {
			return path, true
		}
	}
	return "", false
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
