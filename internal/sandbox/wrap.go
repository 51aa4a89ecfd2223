package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"nightshift/internal/proc"
)

// refusalsFile is in an agent's state folder, and has one host a line.
const refusalsFile = "refused"

// Wrap confines an agent, for [proc.Start]. The agent's proxy runs in a process
// of its own that lives and dies with it, and notes refusals in stateDir.
//
// spec.Env is kept, on top of what checks get, but for HOME and whatever else
// leads to the machine's own folders or proxy. The policy's Env wins over both.
func (b Box) Wrap(spec proc.Spec, stateDir string) (proc.Spec, error) {
	path, err := exec.LookPath(spec.Path)
	if err == nil {
		spec.Path, err = filepath.Abs(path)
	}
	if err != nil {
		return proc.Spec{}, err
	}
	spec.Dir = cmp.Or(spec.Dir, b.Dir(), "/")
	c, spec, err := b.With(b.sandbox.HostProgram(spec.Path)).settle(spec)
	if err != nil || c == nil {
		return spec, err
	}
	if c.StateDir, err = filepath.Abs(stateDir); err != nil {
		return proc.Spec{}, err
	}
	env, err := helperEnv(c, spec.Env)
	if err != nil {
		return proc.Spec{}, err
	}
	spec.Path, spec.Args, spec.Env = c.Self, append([]string{keeperRole, spec.Path}, spec.Args...), env
	return spec, os.MkdirAll(c.StateDir, 0o700)
}

// Refusals lists the first hosts that the proxy of a wrapped agent refused.
func Refusals(stateDir string) []string {
	data, err := os.ReadFile(filepath.Join(stateDir, refusalsFile))
	if err != nil {
		return nil
	}
	return strings.Fields(string(data))
}

// keep is the keeper's job: it runs an agent in its cell, and passes SIGTERM on.
func keep(argv []string) (int, error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var c cell
	env, err := readHelperEnv(&c)
	if err != nil {
		return 0, err
	}
	report := func(host string) {
		file, err := os.OpenFile(filepath.Join(c.StateDir, refusalsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err == nil {
			_, err = fmt.Fprintln(file, host)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "nightshift:", Advice([]string{host}))
		}
	}
	return c.run(ctx, program{Spec: proc.Spec{Path: argv[0], Args: argv[1:], Dir: c.Dir, Env: env}, report: report})
}
