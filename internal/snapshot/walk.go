package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/git"
)

// dependencyFolders hold what tools download or derive. They are skipped even
// where no .gitignore says so, unless git tracks their files.
var dependencyFolders = []string{
	"node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt",
	".venv", "site-packages", "__pycache__", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache",
	".gradle", ".terraform", ".direnv", ".cache", ".hg", ".svn", ".jj",
}

// dependencyMarkers give such a folder away under any name: a virtualenv, a conda
// environment, a cache such as Cargo's target.
var dependencyMarkers = []string{"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}

// walk adds the files of a folder that git does not list; prefix is empty or its
// path and a slash. Git could be lent the folder, but it prints nothing until it
// has seen everything, and a home folder must be refused long before that.
func (l *lister) walk(ctx context.Context, prefix string, rules git.IgnoreRules) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir := filepath.Join(l.project, filepath.FromSlash(prefix))
	children, err := os.ReadDir(dir)
	if prefix != "" {
		if done, err := l.addWhole(ctx, strings.TrimSuffix(prefix, "/"), children, err); done {
			return err
		}
	} else if err != nil {
		return err
	}
	rules = append(slices.Clip(rules), readIgnoreRules(dir, prefix)...)
	for _, child := range children {
		path := prefix + child.Name()
		switch {
		case l.skips(path), rules.Match(path, child.IsDir()):
		case !child.IsDir():
			err = l.add(path, kindGone)
		case !slices.Contains(dependencyFolders, child.Name()):
			err = l.walk(ctx, path+"/", rules)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addWhole deals with a folder that is not to be walked, and reports whether
// this is one.
func (l *lister) addWhole(ctx context.Context, folder string, children []fs.DirEntry, readErr error) (bool, error) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return slices.Contains(names, child.Name()) })
	}
	switch {
	case readErr != nil:
		return true, l.add(folder, kindUnreadable)
	case has(dependencyMarkers...):
		return true, nil
	case has(".git"):
		return l.addNested(ctx, folder)
	default:
		return false, nil
	}
}

// readIgnoreRules, like git, passes over a .gitignore that is unreadable or a link.
func readIgnoreRules(dir, prefix string) git.IgnoreRules {
	name := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	text, _ := os.ReadFile(name)
	return git.ParseIgnoreRules(string(text), prefix)
}
