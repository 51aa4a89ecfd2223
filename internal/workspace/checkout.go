package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"nightshift/internal/git"
)

// Our indexes of a tree. The names of all start with the first.
const (
	topIndex      = "index"          // as the last Reset left it
	capturedIndex = "index-captured" // as the last Capture left it
	headIndex     = "index-head"     // for the agent, where HEAD differs from the files
)

// checkout is the part of a tree that one index covers: the top, or a submodule.
type checkout struct {
	*Tree
	prefix string // its path in the tree and a slash, or empty
	dir    string
	index  string // as the last Reset left it
	// spare matches the untracked paths, from the tree's root, to pass over.
	spare git.IgnoreRules
	tidy  *tidyFolders
}

// top returns the tree's own checkout. Patterns with a slash in them are from the
// project's folder, and the others match anywhere.
func (t *Tree) top(last state, spare []string) checkout {
	var lines strings.Builder
	for _, pattern := range spare {
		glob, negated := strings.CutPrefix(pattern, "!")
		if negated {
			lines.WriteString("!")
		}
		if subdir := t.mirror.Subdir(); subdir != "" && strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
			escaped := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(subdir)
			glob = "/" + escaped + "/" + strings.TrimPrefix(glob, "/")
		}
		lines.WriteString(glob + "\n")
	}
	c := checkout{Tree: t, dir: t.root, index: t.path(topIndex), spare: git.ParseIgnoreRules(lines.String(), ""), tidy: &tidyFolders{}}
	if matchesAll(spare, last.Keep) {
		c.tidy.known = last.Tidy
	}
	return c
}

func (c checkout) submodule(path string) checkout {
	c.prefix += path + "/"
	c.dir = filepath.Join(c.dir, path)
	c.index = c.path(fmt.Sprintf("%s-%.8x", topIndex, sha256.Sum256([]byte(c.prefix))))
	return c
}

func (c checkout) git() git.Runner { return c.over(c.dir, c.index) }

func (t *Tree) over(dir, index string) git.Runner {
	return t.mirror.over(dir, index).WithLock(t.lock.file)
}

func (c checkout) scan(ctx context.Context, x *index) (*survey, error) {
	spared := func(path string, isFolder bool) bool {
		return c.spare.Match(c.prefix+path, isFolder) && !isSettings(path, !isFolder)
	}
	return (&scanner{root: c.dir, index: x, spared: spared, tidy: c.tidy}).scan(ctx)
}

// remove deletes paths that a survey named.
func (c checkout) remove(paths ...[]string) error {
	for _, list := range paths {
		for _, path := range list {
			if err := removeAll(filepath.Join(c.dir, path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// visit surveys the checkout and then each of its submodules that is still there.
func (c checkout) visit(ctx context.Context, visit func(checkout, *index, *survey) error) error {
	x, err := c.mirror.readIndex(c.index)
	if err != nil && (c.prefix == "" || ignoreMissing(err) != nil) { // an unfilled submodule has none
		return err
	}
	found, err := c.scan(ctx, x)
	if err != nil {
		return err
	}
	if err := visit(c, x, found); err != nil {
		return err
	}
	for _, e := range x.where(isSubmodule) {
		if e.Skipped || has(found.missing, e.Path) {
			continue
		}
		if err := c.submodule(e.Path).visit(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}
