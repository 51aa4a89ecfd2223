package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// checkOut makes the files those of a commit, and returns the index that says so.
func (c checkout) checkOut(ctx context.Context, from *source, commit string) (*index, error) {
	tree, err := c.mirror.TreeOf(ctx, commit)
	if err != nil {
		return nil, err
	}
	old, intact, err := c.clean(ctx, from)
	if err != nil || intact && old.Tree == tree {
		return old, err
	}
	x, err := c.readTree(ctx, from, old, intact, tree)
	switch {
	case len(old.Entries) == 0 || ctx.Err() != nil || err == nil && isLikeNew(old, x):
		return x, err
	case err != nil: // the index is damaged, or something kept is in the way
		if err := errors.Join(removeAll(c.path("stamp")), removeAll(c.dir), makeFolder(c.dir)); err != nil {
			return nil, err
		}
	}
	if err := os.Remove(c.index); err != nil {
		return nil, err
	}
	return c.checkOut(ctx, from, commit)
}

// readTree has git write the files of a tree that the cleaned folder lacks.
func (c checkout) readTree(ctx context.Context, from *source, old *index, intact bool, tree string) (*index, error) {
	// Git looks into the repository of a submodule, and gives up if that is broken.
	for _, e := range old.where(isSubmodule) {
		if sub := c.submodule(e.Path); isFolderBelow(c.dir, e.Path) {
			if err := errors.Join(ownFolder(sub.dir), sub.remove([]string{".git"})); err != nil {
				return nil, err
			}
		}
	}
	run, err := c.lendLFS(from)
	if err != nil {
		return nil, err
	}
	trees := []string{tree}
	if intact && old.Tree != "" { // told where it starts from, git looks only at what differs
		trees = []string{old.Tree, tree}
	}
	if err := run.Run(ctx, append([]string{"read-tree", "--reset", "-u"}, trees...)...); err != nil {
		return nil, err
	}
	return c.mirror.readIndex(c.index)
}

// isLikeNew reports whether going from one index to another leaves the same files as
// starting anew. Git neither converts the others when the attributes change, nor
// empties the folder of a submodule that has gone.
func isLikeNew(from, to *index) bool {
	return sameAttributes(from, to) && slices.Equal(pathsOf(from.where(isSubmodule)), pathsOf(to.where(isSubmodule)))
}

// clean removes all that is not as the index says, and reports whether that leaves
// every tracked file.
func (c checkout) clean(ctx context.Context, from *source) (x *index, intact bool, err error) {
	if x, err = c.mirror.readIndex(c.index); err != nil { // without one, all is untracked
		if err := removeAll(c.index); err != nil {
			return nil, false, err
		}
	}
	found, err := c.scan(ctx, x)
	if err != nil {
		return nil, false, err
	}
	if err := c.remove(found.touched, found.untracked, found.junk, []string{".git"}); err != nil {
		return nil, false, err
	}
	for _, folder := range slices.Backward(found.folders) {
		_ = os.Remove(filepath.Join(c.dir, folder)) // this fails for those that hold something kept
	}
	var pointers []string
	if from != nil && c.mirror.usesLFS() {
		pointers = fillable(c.dir, x, from)
	}
	return x, len(found.touched)+len(found.missing)+len(pointers) == 0, c.remove(pointers)
}
