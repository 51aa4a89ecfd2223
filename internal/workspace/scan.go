package workspace

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"nightshift/internal/git"
)

// survey is how a folder differs from an index. Paths are slash-separated, sorted
// and relative to it, and no symbolic link lies on the way to any.
type survey struct {
	touched   []string // tracked files and links that may have changed
	missing   []string // tracked paths where no such thing is
	untracked []string // files and links
	folders   []string // those that hold nothing tracked
	junk      []string // what git cannot track: special files, and each .git but the top one
}

// status is what is at a path.
type status struct {
	git.Stat
	kind fs.FileMode // regular, folder, link, or else irregular
}

func (s status) isTrackable() bool { return s.kind.IsRegular() || s.kind == fs.ModeSymlink }

// scanner makes a survey in one pass. It follows no link, enters no submodule, and
// gives the owner back the use of each folder that it enters.
type scanner struct {
	root  string
	index *index
	// spared reports whether to pass over an untracked path. In a spared folder,
	// only tracked files and agent settings are looked at.
	spared func(path string, isFolder bool) bool
	tidy   *tidyFolders

	group errgroup.Group
	mu    sync.Mutex
	found survey
}

func (s *scanner) scan(ctx context.Context) (*survey, error) {
	s.group.SetLimit(runtime.GOMAXPROCS(0))
	s.group.Go(func() error { return s.walk(ctx, "", s.index.Entries, false) })
	err := s.group.Wait()
	for _, paths := range [][]string{s.found.touched, s.found.missing, s.found.untracked, s.found.folders} {
		slices.Sort(paths)
	}
	return &s.found, err
}

func (s *scanner) note(list *[]string, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, path)
}

// walk looks at a folder. The prefix is empty or its path and a slash, and the
// entries are all those below it.
func (s *scanner) walk(ctx context.Context, prefix string, entries []git.IndexEntry, spared bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir, err := openFolder(s.root + "/" + prefix)
	if err != nil {
		return err
	}
	defer dir.close()
	stamp := stampOf(prefix, dir.stat, entries)
	var unknown map[string]bool // stays nil for a folder that need not be listed
	if !s.tidy.has(stamp) {
		if unknown, err = list(s.root + "/" + prefix); err != nil {
			return err
		}
	}
	for name, below := range children(prefix, entries) {
		now := status{kind: fs.ModeIrregular}
		if unknown == nil || unknown[name] { // a disk that ignores case would answer to another spelling
			if now, err = dir.child(name); err != nil {
				return err
			}
		}
		switch path := below[0].Path[:len(prefix)+len(name)]; {
		case path == below[0].Path:
			if s.compare(&below[0], now) {
				delete(unknown, name)
			}
		case now.kind.IsDir():
			delete(unknown, name)
			if err := s.enter(ctx, path+"/", below, spared || s.spared(path, true)); err != nil {
				return err
			}
		default:
			s.noteMissing(below...)
		}
	}
	return s.noteUnknown(ctx, dir, prefix, unknown, spared, stamp)
}

func list(dir string) (map[string]bool, error) {
	children, err := names(dir)
	set := make(map[string]bool, len(children))
	for _, name := range children {
		set[name] = true
	}
	return set, err
}

// enter walks a folder, on another processor if one is free.
func (s *scanner) enter(ctx context.Context, prefix string, entries []git.IndexEntry, spared bool) error {
	walk := func() error { return s.walk(ctx, prefix, entries, spared) }
	if s.group.TryGo(walk) {
		return nil
	}
	return walk()
}

// compare notes how an entry differs from what is at its path, and reports whether
// that is now accounted for.
func (s *scanner) compare(e *git.IndexEntry, now status) bool {
	fits := now.isTrackable()
	if isSubmodule(e) { // what appears in the place of a hidden one is untracked
		fits = now.kind.IsDir() && !e.Skipped
	}
	if e.Stat.Size == 0 { // git notes this for some files that are as new as the index
		now.Size = 0
	}
	switch {
	case !fits:
		s.noteMissing(*e)
	case isSubmodule(e):
	// A write in the same tick of the clock as the one before would not have shown.
	case e.Skipped, now.Stat != e.Stat, now.Changed >= s.index.written && !isAsStored(s.root, e):
		s.note(&s.found.touched, e.Path)
	}
	return fits
}

func (s *scanner) noteMissing(entries ...git.IndexEntry) {
	for _, e := range entries {
		if !e.Skipped {
			s.note(&s.found.missing, e.Path)
		}
	}
}

// noteUnknown sorts the children of a folder that the index does not account for.
func (s *scanner) noteUnknown(ctx context.Context, dir folder, prefix string, names map[string]bool, inSpared bool, stamp folderStamp) error {
	var errs error
	tidy := true
	for name := range names {
		path := prefix + name
		now, err := dir.child(name)
		errs = errors.Join(errs, err)
		switch {
		case path == ".git":
		case !now.kind.IsDir() && !now.isTrackable():
			s.note(&s.found.junk, path)
		case inSpared && !isSettings(path, now.kind == fs.ModeSymlink), s.spared(path, now.kind.IsDir()):
			continue
		case strings.EqualFold(name, ".git"):
			s.note(&s.found.junk, path)
		case now.kind.IsDir():
			s.note(&s.found.folders, path)
			errs = errors.Join(errs, s.enter(ctx, path+"/", nil, false))
		default:
			s.note(&s.found.untracked, path)
		}
		tidy = false
	}
	if tidy {
		s.tidy.add(stamp, dir.stat)
	}
	return errs
}
