package timer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A launchd agent has one command line, so it takes two.
const (
	runLabel    = "nightshift.run"
	digestLabel = "nightshift.digest"
)

// unloadTimeout allows for the 20 seconds that launchd gives a job to exit.
const unloadTimeout = 30 * time.Second

type launchd struct {
	environ environment
	cron    cron // where nightshift-cli left its block
}

func (launchd) Name() string { return "launchd" }

func (launchd) Running(context.Context) bool { return true }

func (l launchd) Preview(plan Plan) (string, error) {
	agents, err := formatAgents(plan)
	var preview strings.Builder
	for _, a := range agents {
		fmt.Fprintf(&preview, "# %s\n%s", l.path(a.label), a.plist)
	}
	return preview.String(), err
}

func (l launchd) Install(ctx context.Context, plan Plan) error {
	agents, err := formatAgents(plan)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(l.path(runLabel)) {
		return errors.New("cannot find ~/Library/LaunchAgents: set HOME")
	}
	if err := plan.createLog(); err != nil {
		return err
	}
	for _, a := range agents {
		if err := l.load(ctx, a); err != nil {
			return fmt.Errorf("cannot load %s, which needs you to be logged in at the Mac's screen: %w", a.label, err)
		}
	}
	return l.cron.remove(ctx, plan.Home)
}

func (l launchd) Remove(ctx context.Context) error {
	for _, label := range []string{runLabel, digestLabel} {
		if err := l.unload(ctx, label); err != nil {
			return err
		}
		if err := os.Remove(l.path(label)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return l.cron.Remove(ctx)
}

func (l launchd) Installed(ctx context.Context) (Plan, bool, error) {
	run, err := l.read(runLabel)
	if errors.Is(err, os.ErrNotExist) {
		return l.cron.Installed(ctx)
	} else if err != nil {
		return Plan{}, false, err
	}
	digest, err := l.read(digestLabel)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return Plan{}, false, err
	}
	return parseAgents(run, digest), true, nil
}

// load leaves an unchanged agent alone, since unloading ends a run in progress.
func (l launchd) load(ctx context.Context, a agent) error {
	path := l.path(a.label)
	if old, _ := os.ReadFile(path); string(old) == a.plist && l.loaded(ctx, a.label) {
		return nil
	}
	if err := l.unload(ctx, a.label); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := replaceFile(path, a.plist); err != nil {
		return err
	}
	// A label that was ever disabled stays so, and cannot be bootstrapped.
	err := l.launchctl(ctx, "enable", service(a.label))
	if err == nil {
		err = l.launchctl(ctx, "bootstrap", domain(), path)
	}
	if err != nil { // the file alone would pass for an installed timer
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// unload waits until the label is free, which bootout does not.
func (l launchd) unload(ctx context.Context, label string) error {
	if !l.loaded(ctx, label) {
		return ctx.Err()
	}
	err := l.launchctl(ctx, "bootout", service(label))
	for deadline := time.Now().Add(unloadTimeout); l.loaded(ctx, label); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("launchd has not let go of %s; try again", label), err)
		}
	}
	return ctx.Err()
}

func (l launchd) loaded(ctx context.Context, label string) bool {
	return l.launchctl(ctx, "print", service(label)) == nil
}

func (l launchd) launchctl(ctx context.Context, args ...string) error {
	_, err := l.environ.run(ctx, nil, "launchctl", args...)
	return err
}

func (l launchd) read(label string) (node, error) {
	data, err := os.ReadFile(l.path(label))
	if err != nil {
		return node{}, err
	}
	dict, err := parsePlist(data)
	if err != nil {
		return node{}, fmt.Errorf("%s is damaged (%w); `nightshift init` writes it again", l.path(label), err)
	}
	return dict, nil
}

func (l launchd) path(label string) string {
	return filepath.Join(l.environ.get("HOME"), "Library", "LaunchAgents", label+".plist")
}

// domain is the user's login session, the one with the keychain.
func domain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func service(label string) string { return domain() + "/" + label }
