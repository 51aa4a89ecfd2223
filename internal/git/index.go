package git

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"
)

// ErrBadIndex is returned for an index file that [ParseIndex] cannot read.
var ErrBadIndex = errors.New("the index is damaged, or not of version 2 or 3")

// Index is an index file, as gitformat-index(5) describes it.
type Index struct {
	// Entries are sorted by path.
	Entries []IndexEntry
	// Tree is the id of the tree that the entries make up, if the index has it noted.
	Tree string
}

// IndexEntry is a file of an [Index].
type IndexEntry struct {
	Path string
	Stat Stat
	Mode uint32
	// Skipped is the skip-worktree bit: git does not miss the file on disk.
	Skipped bool
	id      string // as raw bytes
}

// ID returns the id of the blob, or of the submodule's commit.
func (e *IndexEntry) ID() string { return hex.EncodeToString([]byte(e.id)) }

// Stat is the status that a file had when git last wrote or read it. Times are in
// Unix nanoseconds; the inode and the size are cut to 32 bits.
type Stat struct {
	Changed, Modified int64
	Inode, Size       uint32
}

// ParseIndex reads an index without conflicts, of a repository whose ids have
// idSize bytes. The checksum is left for git to check.
func ParseIndex(data string, idSize int) (*Index, error) {
	const header = 12
	if len(data) < header+idSize || data[:7] != "DIRC\x00\x00\x00" || data[7] != 2 && data[7] != 3 {
		return nil, ErrBadIndex
	}
	count := int(word(data, 2))
	data = data[header : len(data)-idSize]
	if count < 0 || count > len(data)/entryStart {
		return nil, ErrBadIndex
	}
	index := &Index{Entries: make([]IndexEntry, count)}
	for i := range index.Entries {
		size := index.Entries[i].parse(data, idSize)
		if size == 0 || size > len(data) {
			return nil, ErrBadIndex
		}
		data = data[size:]
	}
	for len(data) >= 8 && int64(word(data, 1)) <= int64(len(data)-8) {
		end := 8 + int(word(data, 1))
		if data[:4] == "TREE" {
			index.Tree = topTree(data[8:end], idSize)
		}
		data = data[end:]
	}
	return index, nil
}

// entryStart is the size of the ten words that come before an entry's id.
const entryStart = 40

// parse reads the entry at the start of data. It returns the entry's size,
// or 0 if it is cut short.
func (e *IndexEntry) parse(data string, idSize int) int {
	const extended, skipWorktree = 0x40, 0x40 // in the first byte of their flags
	name := entryStart + idSize + 2
	if len(data) < name+2 {
		return 0
	}
	if data[name-2]&extended != 0 {
		e.Skipped = data[name]&skipWorktree != 0
		name += 2
	}
	length := strings.IndexByte(data[name:], 0)
	if length <= 0 {
		return 0
	}
	e.Path, e.id, e.Mode = data[name:name+length], data[entryStart:entryStart+idSize], word(data, 6)
	e.Stat = Stat{
		Changed:  int64(word(data, 0))*1e9 + int64(word(data, 1)),
		Modified: int64(word(data, 2))*1e9 + int64(word(data, 3)),
		Inode:    word(data, 5),
		Size:     word(data, 9),
	}
	return (name + length + 8) &^ 7
}

// topTree reads "\x00entries subtrees\nid", where -1 entries means "out of date".
func topTree(extension string, idSize int) string {
	counts, rest, _ := strings.Cut(extension, "\n")
	if strings.HasPrefix(counts, "\x00-") || len(rest) < idSize {
		return ""
	}
	return hex.EncodeToString([]byte(rest[:idSize]))
}

func word(data string, n int) uint32 { return binary.BigEndian.Uint32([]byte(data[4*n : 4*n+4])) }
