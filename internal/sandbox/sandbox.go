// Package sandbox confines agents and checks.
package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"nightshift/internal/proc"
)

// Options describe the machine and the person's choices.
type Options struct {
	Off     bool
	Environ []string
	Home    string
	Domains []string
}

// Sandbox makes boxes.
type Sandbox struct{ options Options }

// New touches nothing.
func New(options Options) *Sandbox { return &Sandbox{options} }

// UnavailableError says why this machine cannot confine programs.
type UnavailableError struct{ Cause, Cure string }

func (e *UnavailableError) Error() string { return e.Cause + "; " + e.Cure }

// Main runs the sandbox's helpers.
func Main() {}

// Ready reports whether programs can be confined.
func (s *Sandbox) Ready(context.Context) error {
	if s.options.Off {
		return nil
	}
	return &UnavailableError{"this build has no sandbox", "set `sandbox: off`"}
}

// HostProgram is what a program needs to run inside.
func (s *Sandbox) HostProgram(path string) Policy { return Policy{Readable: []string{path}} }

// Refusals lists the hosts that a wrapped agent was refused.
func Refusals(string) []string { return nil }

// Command is a shell script to run in a box.
type Command struct {
	Script  string
	Args    []string
	Dir     string
	Env     []string
	Timeout time.Duration
	Log     string
}

// Result is how a command ended.
type Result struct {
	ExitCode int
	TimedOut bool
	Took     time.Duration
	Refused  []string
}

const grace = 2 * time.Second

// Run runs a command.
func (b Box) Run(ctx context.Context, c Command) (Result, error) {
	env := environment{}.with(b.sandbox.options.Environ...).only(slices.Concat(settings, authorities, routes)...)
	spec, err := b.Wrap(proc.Spec{Path: "/bin/sh", Args: append([]string{"-c", c.Script, "sh"}, c.Args...), Dir: filepath.Join(b.Dir(), c.Dir), Env: env.pairs()}, "")
	if err != nil {
		return Result{}, err
	}
	spec.Env = append(spec.Env, c.Env...)
	log, err := openLog(c.Log)
	if err != nil {
		return Result{}, err
	}
	limited := ctx
	if c.Timeout > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	start := time.Now()
	code, err := proc.Run(limited, spec, log.input, grace)
	return Result{ExitCode: code, TimedOut: limited.Err() != nil && ctx.Err() == nil, Took: time.Since(start)}, errors.Join(err, ctx.Err(), log.close(""))
}

// Wrap confines an agent.
func (b Box) Wrap(spec proc.Spec, _ string) (proc.Spec, error) {
	for _, dir := range b.policy.Writable {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return spec, err
		}
	}
	spec.Env = slices.Concat(spec.Env, b.policy.Env)
	return spec, b.sandbox.Ready(context.Background())
}
