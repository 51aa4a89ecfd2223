package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"nightshift/internal/change"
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

// scanner makes a survey in one pass. It follows no link, enters no submodule, and
// gives the owner back the use of each folder that it enters.
type scanner struct {
	root  string
	index *index
	// spared reports whether to pass over an untracked path. In a spared folder,
	// only tracked files are looked at.
	spared func(path string, isFolder bool) bool

	group errgroup.Group
	mu    sync.Mutex
	found survey
}

func scan(ctx context.Context, root string, x *index, spared func(string, bool) bool) (*survey, error) {
	s := &scanner{root: root, index: x, spared: spared}
	s.group.SetLimit(2 * runtime.GOMAXPROCS(0))
	s.group.Go(func() error { return s.walk(ctx, "", x.Entries, false) })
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
	dir, children, err := openFolder(s.root + "/" + prefix)
	if err != nil {
		return err
	}
	defer dir.Close()
	for len(entries) > 0 && err == nil {
		name, _, deeper := strings.Cut(entries[0].Path[len(prefix):], "/")
		kind, present := children[name]
		if !deeper {
			if s.compare(dir, name, &entries[0], kind, present) {
				delete(children, name)
			}
			entries = entries[1:]
			continue
		}
		inside := entries[0].Path[:len(prefix)+len(name)+1]
		n := sort.Search(len(entries), func(i int) bool { return !strings.HasPrefix(entries[i].Path, inside) })
		if kind.IsDir() {
			delete(children, name)
			err = s.enter(ctx, inside, entries[:n], spared || s.spared(inside[:len(inside)-1], true))
		} else {
			for i := range n {
				s.compare(dir, "", &entries[i], 0, false)
			}
		}
		entries = entries[n:]
	}
	for name, kind := range children {
		err = errors.Join(err, s.noteUntracked(ctx, prefix+name, kind, spared))
	}
	return err
}

// enter walks a folder on another processor if one is free.
func (s *scanner) enter(ctx context.Context, prefix string, entries []git.IndexEntry, spared bool) error {
	walk := func() error { return s.walk(ctx, prefix, entries, spared) }
	if s.group.TryGo(walk) {
		return nil
	}
	return walk()
}

// compare notes how an entry differs from the child of dir with its name, and
// reports whether that child is now accounted for.
func (s *scanner) compare(dir *os.File, name string, e *git.IndexEntry, kind fs.FileMode, present bool) bool {
	fits := present && isTrackable(kind)
	if isSubmodule(e) { // what appears in the place of a hidden one is untracked
		fits = kind.IsDir() && !e.Skipped
	}
	switch {
	case !fits && !e.Skipped:
		s.note(&s.found.missing, e.Path)
	case fits && !kind.IsDir() && (e.Skipped || !s.isUntouched(dir, name, e)):
		s.note(&s.found.touched, e.Path)
	}
	return fits
}

func (s *scanner) isUntouched(dir *os.File, name string, e *git.IndexEntry) bool {
	now, err := statAt(dir, name)
	if e.Stat.Size == 0 { // git notes this for some files that are as new as the index
		now.Size = 0
	}
	// A write in the same tick of the clock as the one before would not have shown.
	return err == nil && now == e.Stat && (now.Changed < s.index.written || isAsStored(s.root, e))
}

func (s *scanner) noteUntracked(ctx context.Context, path string, kind fs.FileMode, inSpared bool) error {
	switch {
	case path == ".git":
	case !kind.IsDir() && !isTrackable(kind):
		s.note(&s.found.junk, path)
	case inSpared && !isSettings(path, kind == fs.ModeSymlink), s.spared(path, kind.IsDir()):
	case strings.EqualFold(filepath.Base(path), ".git"):
		s.note(&s.found.junk, path)
	case kind.IsDir():
		s.note(&s.found.folders, path)
		return s.enter(ctx, path+"/", nil, false)
	default:
		s.note(&s.found.untracked, path)
	}
	return nil
}

func isTrackable(kind fs.FileMode) bool { return kind.IsRegular() || kind == fs.ModeSymlink }

// isAsStored reports whether the file or link of an entry is, byte for byte and
// with its mode, what the entry names. It does not read large files to find out.
func isAsStored(root string, e *git.IndexEntry) bool {
	name := filepath.Join(root, e.Path)
	info, err := os.Lstat(name)
	if err != nil {
		return false
	}
	var content []byte
	switch perm := info.Mode() & (fs.ModeType | 0o700); {
	case isLink(e):
		var target string
		target, err = os.Readlink(name)
		content = []byte(target)
	case perm != fs.FileMode(e.Mode)&0o700 || info.Size() > change.MaxContent:
		return false
	default:
		content, err = os.ReadFile(name)
	}
	return err == nil && git.BlobID(content, e.ID()) == e.ID()
}
