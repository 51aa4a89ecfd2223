package review

import (
	"iter"
	"path"
	"slices"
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
	// toTheEnd is true if the job reads all that is pending.
	toTheEnd bool
	// coverage lacks its Changed and Unread; see tally.
	coverage store.Coverage
	// stale are the baselines whose path has gone, and renamed those that carry on at
	// another path.
	stale, renamed []store.Baseline
	// unseen are the files that have not changed and have no baseline.
	unseen []snapshot.File
}

type pendingFile struct {
	snapshot.File
	class   class
	care    interest
	changed bool
	rank    int // its urgency, once the backlog is sorted
	// baseline is the hash of the text to compare with, if any. Before is that text,
	// once known. Unread is true if it was only seen.
	baseline string
	before   string
	unread   bool
}

// relevant yields the files that a task may be handed, sorted by path. Named is the
// one that a person asked for, if any.
func relevant(snap *snapshot.Snapshot, task, named string, exclude []string) iter.Seq[pendingFile] {
	judge := func(file snapshot.File) pendingFile {
		c := classify(file)
		if c == ignored && file.Path == named && readable(file) {
			c = classifyName(path.Split(strings.ToLower(file.Path)))
		}
		care := interestIn(task, c)
		if care != none && excluded(file.Path, exclude) {
			care = none
		}
		return pendingFile{File: file, class: c, care: care}
	}
	return func(yield func(pendingFile) bool) {
		if !slices.ContainsFunc(snap.Files, func(file snapshot.File) bool { return judge(file).care == always }) {
			return // code cannot drift from documents that do not exist
		}
		for _, file := range snap.Files {
			if judged := judge(file); judged.care != none && !yield(judged) {
				return
			}
		}
	}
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

// only is the backlog of a job that was told which changes to read.
func only(snap *snapshot.Snapshot, changes []snapshot.Change, args Args, exclude []string) *backlog {
	before := make(map[string][]byte, len(changes))
	for _, change := range changes {
		before[change.Path] = change.Before
	}
	b := &backlog{snap: snap, scoped: true, toTheEnd: true}
	for file := range relevant(snap, args.Task, args.File, exclude) {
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
