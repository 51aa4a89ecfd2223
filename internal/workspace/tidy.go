package workspace

import (
	"encoding/binary"
	"hash/fnv"
	"iter"
	"slices"
	"sort"
	"strings"
	"sync"

	"nightshift/internal/git"
)

// tidyFolders remembers the folders in which a Reset found nothing to remove. While
// one has the same stamp it need not be listed, which is half the cost of a scan.
type tidyFolders struct {
	known []folderStamp // sorted
	// since is when this Reset began, by the disk's clock, or else zero. A folder
	// that changed in that tick could change again and keep its stamp.
	since int64

	mu    sync.Mutex
	found []folderStamp
}

// folderStamp changes when a folder gains or loses a child, on disk or in the index.
type folderStamp uint64

func stampOf(prefix string, stat git.Stat, entries []git.IndexEntry) folderStamp {
	sum := fnv.New64a()
	text := binary.BigEndian.AppendUint64(make([]byte, 0, 1024), uint64(stat.Changed))
	text = append(binary.BigEndian.AppendUint32(text, stat.Inode), prefix...)
	for name := range children(prefix, entries) {
		text = append(append(text, 0), name...)
	}
	sum.Write(text)
	return folderStamp(sum.Sum64())
}

func (t *tidyFolders) has(stamp folderStamp) bool {
	_, found := slices.BinarySearch(t.known, stamp)
	return found
}

func (t *tidyFolders) add(stamp folderStamp, stat git.Stat) {
	if stat.Changed < t.since {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.found = append(t.found, stamp)
	}
}

// children yields the name of each tracked child of a folder, with its entry or the
// entries below it. The prefix is empty or the folder's path and a slash.
func children(prefix string, entries []git.IndexEntry) iter.Seq2[string, []git.IndexEntry] {
	return func(yield func(string, []git.IndexEntry) bool) {
		for rest := entries; len(rest) > 0; {
			name, _, deeper := strings.Cut(rest[0].Path[len(prefix):], "/")
			n := 1
			if deeper {
				inside := rest[0].Path[:len(prefix)+len(name)+1]
				n = sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].Path, inside) })
			}
			if !yield(name, rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// matchesAll reports whether patterns are sure to match all that the earlier ones did.
func matchesAll(patterns, earlier []string) bool {
	return slices.Equal(patterns, earlier) ||
		!slices.ContainsFunc(earlier, func(pattern string) bool { return !slices.Contains(patterns, pattern) }) &&
			!slices.ContainsFunc(patterns, func(pattern string) bool { return strings.HasPrefix(pattern, "!") })
}
