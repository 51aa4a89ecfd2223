package timer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// backupFile, in Home, is the crontab as it was before our last change.
const backupFile = "crontab.backup"

// noCrontab is what `crontab -l` says to a user who has none: Vixie's and
// cronie's words, which the BSDs prefix, or BusyBox's.
var noCrontab = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S*crontab: )?(no crontab for \S+|can't open '[^/']+': No such file or directory)$`)
})

type cron struct {
	environ environment
	root    fs.FS // where to look for the daemon
}

func (cron) Name() string { return "cron" }

func (cron) Preview(plan Plan) (string, error) { return formatBlock(plan) }

// Install puts the block first, ahead of any variable that the user sets: SHELL,
// HOME or CRON_TZ would change how or when our lines run.
func (c cron) Install(ctx context.Context, plan Plan) error {
	block, err := formatBlock(plan)
	if err != nil {
		return err
	}
	current, err := c.read(ctx)
	if err != nil {
		return err
	}
	if err := plan.createLog(); err != nil {
		return err
	}
	return c.replace(ctx, current, block+current.theirs, plan.Home)
}

func (c cron) Remove(ctx context.Context) error { return c.remove(ctx, "") }

// remove keeps the backup in home, or else in the block's own Home.
func (c cron) remove(ctx context.Context, home string) error {
	current, err := c.read(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return c.replace(ctx, current, current.theirs, cmp.Or(home, parseBlock(current.ours).Home))
}

func (c cron) Installed(ctx context.Context) (Plan, bool, error) {
	current, err := c.read(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return Plan{}, false, nil
	}
	return parseBlock(current.ours), current.ours != "", err
}

func (c cron) Running(context.Context) bool {
	if _, err := fs.Stat(c.root, "proc/1/cmdline"); err != nil {
		return true // other users' processes are hidden from us
	}
	if _, err := fs.Stat(c.root, "usr/lib/systemd/system/cron.target"); err == nil {
		return true // systemd-cron needs no daemon
	}
	processes, _ := fs.ReadDir(c.root, "proc")
	for _, process := range processes {
		cmdline, _ := fs.ReadFile(c.root, path.Join("proc", process.Name(), "cmdline"))
		program, _, _ := strings.Cut(strings.Replace(string(cmdline), "busybox\x00", "", 1), "\x00")
		switch path.Base(program) {
		case "cron", "crond", "fcron":
			return true
		}
	}
	return false
}

// crontab is the user's crontab, whole and in its two parts.
type crontab struct{ text, ours, theirs string }

func (c cron) read(ctx context.Context) (crontab, error) {
	text, err := c.environ.run(ctx, nil, "crontab", "-l")
	if failure, ok := errors.AsType[*toolError](err); ok && text == "" && noCrontab().MatchString(failure.message) {
		return crontab{}, nil
	}
	if errors.Is(err, exec.ErrNotFound) {
		return crontab{}, fmt.Errorf("%w: install your system's cron or cronie package (on Windows, use WSL)", err)
	} else if err != nil {
		return crontab{}, fmt.Errorf("cannot read your crontab, so it was left alone: %w", err)
	}
	ours, theirs, err := splitCrontab(text)
	return crontab{text, ours, theirs}, err
}

// replace installs next, after a backup in home if there is such a folder.
func (c cron) replace(ctx context.Context, current crontab, next, home string) error {
	if next == current.text {
		return nil
	}
	if current.text != "" && home != "" {
		if err := replaceFile(filepath.Join(home, backupFile), current.text); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot back up your crontab, so it was left alone: %w", err)
		}
	}
	// From a pipe, crontab would install whatever part it had if we were killed.
	input, err := os.CreateTemp("", "nightshift-crontab")
	if err != nil {
		return err
	}
	defer os.Remove(input.Name())
	defer input.Close()
	if _, err := input.WriteAt([]byte(next), 0); err != nil {
		return err
	}
	if _, err := c.environ.run(ctx, input, "crontab", "-"); err != nil {
		return fmt.Errorf("cannot change your crontab: %w", err)
	}
	return nil
}
