package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"nightshift/internal/snapshot"
)

// Scoped reports whether the job is told what to read. Coverage then plays no part.
func (a Args) Scoped() bool { return a.Since != "" || a.File != "" }

// Scope lists the files that scoped args narrow a review of the project to, or says
// what is wrong with them. Holder is as for [Flow.Survey].
func (f *Flow) Scope(ctx context.Context, project string, args Args, holder string) (paths []string, err error) {
	snap, err := f.Snapshots.Take(ctx, project, holder)
	if err != nil {
		return nil, err
	}
	changes, err := narrow(ctx, snap, args)
	return pathsOf(changes), errors.Join(err, f.Snapshots.Release(holder))
}

// narrow returns the changes that scoped args ask for, sorted by path.
func narrow(ctx context.Context, snap *snapshot.Snapshot, args Args) ([]snapshot.Change, error) {
	if _, ok := snap.Lookup(args.File); args.File != "" && !ok {
		return nil, notCopied(snap, args.File)
	}
	if args.Since == "" {
		return []snapshot.Change{{Path: args.File}}, nil
	}
	changes, err := snap.Since(ctx, args.Since)
	return slices.DeleteFunc(changes, func(c snapshot.Change) bool { return args.File != "" && c.Path != args.File }), err
}

func notCopied(snap *snapshot.Snapshot, file string) error {
	for _, withheld := range snap.Withheld() {
		if withheld.Path == file {
			return fmt.Errorf("%s cannot be reviewed: it is withheld from agents (%s)", file, withheld.Reason)
		}
	}
	return fmt.Errorf("%s cannot be reviewed: it is ignored by git; take it out of .gitignore, or add it with `git add --force`", file)
}

func pathsOf(changes []snapshot.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}
