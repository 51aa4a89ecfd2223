package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/git"
)

// lister names the paths of a project. It opens no file but ignore rules.
type lister struct {
	project  string
	exclude  []string // folders, relative to the project
	maxFiles int
	// Until the scan looks at the disk, an entry's kind is what it will be
	// should no file turn up at its path.
	entries []entry
}

func (l *lister) list(ctx context.Context) ([]entry, error) {
	if err := l.addProject(ctx); err != nil {
		return nil, err
	}
	slices.SortFunc(l.entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(l.entries, func(a, b entry) bool { return a.path == b.path }), nil
}

func (l *lister) addProject(ctx context.Context) error {
	repo, err := git.Open(ctx, l.project)
	if errors.Is(err, git.ErrNotRepository) {
		return l.walk(ctx, "", nil)
	}
	if err != nil {
		return err
	}
	if err := l.addRepository(ctx, repo, ""); err != nil {
		return err
	}
	// Whoever names an ignored folder wants what is in it.
	if ignored, err := repo.Ignored(ctx); err != nil || !ignored {
		return err
	}
	return l.walk(ctx, "", nil)
}

// addRepository adds the files of repo, putting prefix before their paths.
func (l *lister) addRepository(ctx context.Context, repo *git.Repo, prefix string) error {
	skip := dependencyFolders
	if !repo.AtRoot() { // the project may itself lie in such a folder
		above := strings.Split(filepath.ToSlash(l.project), "/")
		skip = slices.DeleteFunc(slices.Clone(skip), func(name string) bool { return slices.Contains(above, name) })
	}
	return repo.Files(ctx, skip, func(f git.File) error {
		path := prefix + f.Path
		switch {
		case l.skips(path):
			return nil
		case f.Repository:
			if found, err := l.addNested(ctx, path); found || err != nil {
				return err
			}
			return l.add(path, kindSubmodule)
		case f.Sparse:
			return l.add(path, kindSparse)
		default:
			return l.add(path, kindGone)
		}
	})
}

// addNested adds the files of the repository at folder, if there is one. One
// that git cannot read is withheld, and the rest of the project goes ahead.
func (l *lister) addNested(ctx context.Context, folder string) (found bool, err error) {
	repo, err := openNested(ctx, l.project, folder)
	if errors.Is(err, git.ErrNotRepository) {
		return false, nil
	}
	if err == nil {
		err = l.addRepository(ctx, repo, folder+"/")
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, ErrTooLarge) {
		return true, err
	}
	return true, l.add(folder, kindUnreadable)
}

// openNested opens the repository whose top is exactly this folder of the
// project, reached through no symbolic link.
func openNested(ctx context.Context, project, folder string) (*git.Repo, error) {
	dir := filepath.Join(project, filepath.FromSlash(folder))
	resolved, _ := filepath.EvalSymlinks(dir)
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil || resolved != dir {
		return nil, git.ErrNotRepository
	}
	repo, err := git.Open(ctx, dir)
	if err == nil && !repo.AtRoot() {
		return nil, git.ErrNotRepository
	}
	return repo, err
}

func (l *lister) add(path string, otherwise kind) error {
	if len(l.entries) >= l.maxFiles {
		return tooLarge(l.project, fmt.Sprintf("%d files", l.maxFiles))
	}
	if len(l.entries) == cap(l.entries) { // append grows large slices by only a quarter
		l.entries = slices.Grow(l.entries, max(len(l.entries), 1024))
	}
	l.entries = append(l.entries, entry{path: path, kind: otherwise})
	return nil
}

// skips reports whether path is no part of the project, whatever an index says.
func (l *lister) skips(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name[0] == '.' && (name == "." || name == ".." || strings.EqualFold(name, ".git")) {
			return true
		}
	}
	return slices.ContainsFunc(l.exclude, func(folder string) bool { return path == folder || isBelow(path, folder) })
}
