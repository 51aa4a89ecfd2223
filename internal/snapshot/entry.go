package snapshot

import (
	"iter"
	"slices"
	"strings"
	"time"
)

// kind says what became of a path of the project.
type kind uint8

const (
	kindGone kind = iota // listed, but not on disk; never stored
	kindCopied
	kindSecret
	kindSecretInside // judged by its content, so the verdict lasts as long as its stamp
	kindSettings
	kindTooLarge
	kindSymlink
	kindUnreadable
	kindSparse    // left out by a sparse checkout
	kindSubmodule // not checked out
	kindCount
)

// reason is empty for the kinds that are not withheld.
func (k kind) reason() Reason {
	return [kindCount]Reason{
		kindSecret:       Secret,
		kindSecretInside: Secret,
		kindSettings:     AgentSettings,
		kindTooLarge:     TooLarge,
		kindSymlink:      Symlink,
		kindUnreadable:   Unreadable,
	}[k]
}

// opaque reports whether there may be paths below this one that were not listed.
func (k kind) opaque() bool {
	return k == kindSymlink || k == kindUnreadable || k == kindSubmodule
}

// entry is what is known of one path. Lists of entries are sorted by path.
type entry struct {
	path  string
	hash  Hash
	stamp stamp
	kind  kind
	flags flags
}

type flags uint8

const (
	flagBinary flags = 1 << iota
	flagGenerated
	flagSettled // an unchanged stamp proves unchanged content
	flagUnread  // the content is yet to be read; never stored
)

func (e *entry) has(f flags) bool { return e.flags&f != 0 }

// stamp is the part of a file's status that a write changes. Times are in Unix
// nanoseconds.
type stamp struct {
	size, mtime, ctime int64
	inode              uint64
}

// settledAt reports whether a write after now is bound to change the stamp. One
// within the same tick of the file system's clock as the last would not be.
func (s stamp) settledAt(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.ctime%int64(time.Second) == 0 { // HFS+ and ext3 count seconds, FAT pairs of them
		tick = 2*time.Second + tick
	}
	return max(s.mtime, s.ctime) < now.Add(-tick).UnixNano()
}

func search(entries []entry, path string) (int, bool) {
	return slices.BinarySearchFunc(entries, path, func(e entry, path string) int { return strings.Compare(e.path, path) })
}

// find returns the entry with this path, or nil.
func find(entries []entry, path string) *entry {
	if i, ok := search(entries, path); ok {
		return &entries[i]
	}
	return nil
}

// seeker finds entries in linear time overall, for paths asked in sorted order.
type seeker struct {
	entries []entry
	at      int
}

// copied returns the entry with this path if it is of kindCopied, or else nil.
func (s *seeker) copied(path string) *entry {
	for s.at < len(s.entries) && s.entries[s.at].path < path {
		s.at++
	}
	if s.at < len(s.entries) && s.entries[s.at].path == path && s.entries[s.at].kind == kindCopied {
		return &s.entries[s.at]
	}
	return nil
}

func isBelow(path, folder string) bool {
	return len(path) > len(folder) && path[len(folder)] == '/' && path[:len(folder)] == folder
}

// parents yields the folders that hold path, the innermost first.
func parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			i := strings.LastIndexByte(path, '/')
			if i < 0 || !yield(path[:i]) {
				return
			}
			path = path[:i]
		}
	}
}
