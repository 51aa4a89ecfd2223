package review

import (
	"context"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nightshift/internal/snapshot"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

// backlog is what one task has still to read in one snapshot, most urgent first.
type backlog struct {
	snap    *snapshot.Snapshot
	pending []pendingFile
	// scoped is true if the job was told what to read. Coverage then plays no part.
	scoped bool
	// coverage lacks its Changed and Unread; see tally.
	coverage store.Coverage
	// stale are the baselines whose path has gone, and renamed the files that have
	// the content of one of them.
	stale   []string
	renamed []snapshot.File
}

type pendingFile struct {
	snapshot.File
	class   class
	changed bool
	rank    int // its urgency, once the backlog is sorted
	// baseline is the hash of the text last read. Before is that text, once known.
	baseline string
	before   string
}

// relevant lists the files that a task may be handed. Named is the one that a
// person asked for, if any.
func relevant(snap *snapshot.Snapshot, task, named string, exclude []string) (files []pendingFile) {
	anyAlways := false
	for _, file := range snap.Files {
		c := classify(file)
		if c == ignored && file.Path == named && readable(file) {
			c = classifyName(path.Split(strings.ToLower(file.Path)))
		}
		care := interestIn(task, c)
		if care == none || excluded(file.Path, exclude) {
			continue
		}
		anyAlways = anyAlways || care == always
		files = append(files, pendingFile{File: file, class: c})
	}
	if !anyAlways { // code cannot drift from documents that do not exist
		return nil
	}
	return files
}

// excluded matches as .gitignore would: a name at any depth, and a folder with all in it.
func excluded(file string, patterns []string) bool {
	for _, pattern := range patterns {
		anchored := strings.Contains(strings.TrimSuffix(pattern, "/"), "/")
		if pattern = strings.TrimPrefix(path.Clean(pattern), "/"); !anchored {
			pattern = "**/" + pattern
		}
		if doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file) {
			return true
		}
	}
	return false
}

// uncovered compares the snapshot with what the pair has read.
func uncovered(ctx context.Context, q store.Queries, snap *snapshot.Snapshot, pair store.Pair, task Task, exclude []string) (*backlog, error) {
	coverage, err := q.Coverage(ctx, pair)
	if err != nil {
		return nil, err
	}
	baselines, err := q.Baselines(ctx, pair)
	if err != nil {
		return nil, err
	}
	if coverage.WatchedSince.IsZero() {
		coverage.WatchedSince = snap.TakenAt
	}
	coverage.Recipe, coverage.Snapshot, coverage.Files = task.recipe, snap.ID, 0
	b := &backlog{snap: snap, coverage: coverage}

	staleHashes := map[string]bool{}
	for file, hash := range baselines {
		if _, ok := snap.Lookup(file); !ok {
			b.stale = append(b.stale, file)
			staleHashes[hash] = true
		}
	}
	for _, file := range relevant(snap, task.Name, "", exclude) {
		hash := file.Hash.String()
		file.baseline = baselines[file.Path]
		if file.baseline == "" && staleHashes[hash] {
			file.baseline = hash
			b.renamed = append(b.renamed, file.File)
		}
		file.changed = file.baseline != hash && (file.baseline != "" || file.ModTime.After(coverage.WatchedSince))
		if !file.changed && interestIn(task.Name, file.class) == onChange {
			continue
		}
		b.coverage.Files++
		if file.baseline != hash {
			b.pending = append(b.pending, file)
		}
	}
	b.sort()
	return b, nil
}

// only is the backlog of a job that was told which changes to read.
func only(snap *snapshot.Snapshot, changes []snapshot.Change, args Args, exclude []string) *backlog {
	before := make(map[string][]byte, len(changes))
	for _, change := range changes {
		before[change.Path] = change.Before
	}
	b := &backlog{snap: snap, scoped: true}
	for _, file := range relevant(snap, args.Task, args.File, exclude) {
		if old, ok := before[file.Path]; ok {
			file.changed, file.before = true, text.Decode(old)
			b.pending = append(b.pending, file)
		}
	}
	b.sort()
	return b
}

// tally is the pair's coverage as the backlog now stands.
func (b *backlog) tally() store.Coverage {
	coverage := b.coverage
	coverage.Changed = len(b.changedPaths())
	coverage.Unread = len(b.pending) - coverage.Changed
	return coverage
}

func (b *backlog) changedPaths() (paths []string) {
	for _, file := range b.pending {
		if file.changed {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// tidy lets the baselines follow renames and deletions.
func (b *backlog) tidy(ctx context.Context, tx *store.Tx) error {
	for _, file := range b.renamed {
		if err := b.markRead(ctx, tx, piece{Path: file.Path}); err != nil {
			return err
		}
	}
	for _, file := range b.stale {
		if err := tx.DropBaseline(ctx, b.coverage.Pair, file); err != nil {
			return err
		}
	}
	b.renamed, b.stale = nil, nil
	return nil
}
