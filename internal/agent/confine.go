package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"nightshift/internal/sandbox"
)

// Confine is an adapter's first step toward a [Confined] process. It refuses if
// there is no sandbox, and empties the state folder of all but the regular files
// that fit a pattern of conversation, so that nothing an earlier process planted
// there has a hold on this one. The options that it returns have absolute paths,
// and a Confinement that the adapter may change.
func (c CLI) Confine(ctx context.Context, opts Options, conversation ...string) (Options, error) {
	if opts.Confinement == nil || opts.Confinement.StateDir == "" {
		return opts, errors.New(c.Name + ": a confined conversation needs a sandbox and a state folder")
	}
	if _, err := c.Locate(); err != nil {
		return opts, err
	}
	own := *opts.Confinement
	opts.Confinement, opts.Dir = &own, cmp.Or(opts.Dir, own.Box.Dir())
	err := own.Box.Ready(ctx)
	if missing, ok := errors.AsType[*sandbox.UnavailableError](err); ok {
		return opts, Fail(c.Name, Refused, "%v", missing)
	} else if err != nil {
		return opts, err
	}
	for _, dir := range []*string{&opts.Dir, &opts.ProcessDir, &own.StateDir} {
		if *dir, err = filepath.Abs(*dir); err != nil {
			return opts, err
		}
	}
	if err := sweep(own.StateDir, conversation); err != nil {
		return opts, fmt.Errorf("clear %s's state folder: %w", c.Name, err)
	}
	own.Allow(sandbox.Policy{Writable: []string{own.StateDir}})
	return opts, nil
}

// Allow adds to what the box permits.
func (c *Confinement) Allow(more sandbox.Policy) { c.Box = c.Box.With(more) }

// sweep leaves dir with only the regular files that fit a pattern. It follows
// no link, and takes back the permissions that an agent may have removed.
func sweep(dir string, keep []string) error {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_, err = sweepFolder(root, "", keep)
	return err
}

// sweepFolder reports whether anything is left in the folder, whose name from
// the top is prefix.
func sweepFolder(folder *os.Root, prefix string, keep []string) (left bool, err error) {
	entries, err := fs.ReadDir(folder.FS(), ".")
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		name := path.Join(prefix, entry.Name())
		kept := entry.Type().IsRegular() && fitsAny(keep, name)
		if entry.IsDir() {
			kept, err = sweepSubfolder(folder, name, keep)
		}
		if err == nil && !kept {
			err = folder.Remove(entry.Name())
		}
		if err != nil {
			return false, err
		}
		left = left || kept
	}
	return left, nil
}

func sweepSubfolder(parent *os.Root, name string, keep []string) (left bool, err error) {
	if err := parent.Chmod(path.Base(name), 0o700); err != nil {
		return false, err
	}
	folder, err := parent.OpenRoot(path.Base(name))
	if err != nil {
		return false, err
	}
	defer folder.Close()
	return sweepFolder(folder, name, keep)
}

func fitsAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		fits, _ := path.Match(pattern, name)
		return fits
	})
}
