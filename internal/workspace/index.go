package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"nightshift/internal/change"
	"nightshift/internal/git"
)

// index is one of ours, which says what was put in a folder.
type index struct {
	git.Index
	written int64 // in Unix nanoseconds
}

// readIndex returns an empty index along with any error.
func (m *Mirror) readIndex(file string) (*index, error) {
	source, err := os.Open(file)
	if err != nil {
		return &index{}, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return &index{}, err
	}
	var data strings.Builder // which all the paths will share
	data.Grow(int(info.Size()))
	if _, err := io.Copy(&data, source); err != nil {
		return &index{}, err
	}
	idSize := sha1.Size
	if m.user.format == "sha256" {
		idSize = sha256.Size
	}
	parsed, err := git.ParseIndex(data.String(), idSize)
	if err != nil {
		return &index{}, fmt.Errorf("%s: %w", file, err)
	}
	return &index{Index: *parsed, written: info.ModTime().UnixNano()}, nil
}

// forkIndex starts one index from another. Git replaces an index and never writes
// in it, so a hard link will do.
func forkIndex(from, to string) error {
	if err := errors.Join(removeAll(to), removeAll(to+".lock")); err != nil {
		return err
	}
	return os.Link(from, to)
}

// search returns where path is among the entries, or would be.
func (x *index) search(path string) int {
	return sort.Search(len(x.Entries), func(i int) bool { return x.Entries[i].Path >= path })
}

// find returns the entry with this path, or nil.
func (x *index) find(path string) *git.IndexEntry {
	i := x.search(path)
	if i == len(x.Entries) || x.Entries[i].Path != path {
		return nil
	}
	return &x.Entries[i]
}

// covers reports whether a file at path would replace something tracked.
func (x *index) covers(path string) bool {
	for above := range prefixes(path) {
		if x.find(above) != nil {
			return true
		}
	}
	i := x.search(path + "/")
	return i < len(x.Entries) && strings.HasPrefix(x.Entries[i].Path, path+"/")
}

// where returns the entries that match.
func (x *index) where(match func(*git.IndexEntry) bool) []*git.IndexEntry {
	var entries []*git.IndexEntry
	for i := range x.Entries {
		if e := &x.Entries[i]; match(e) {
			entries = append(entries, e)
		}
	}
	return entries
}

func pathsOf(entries []*git.IndexEntry) []string {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	return paths
}

func isSubmodule(e *git.IndexEntry) bool { return change.Mode(e.Mode) == change.Submodule }
func isLink(e *git.IndexEntry) bool      { return change.Mode(e.Mode) == change.Symlink }
func isRegular(e *git.IndexEntry) bool   { return !isSubmodule(e) && !isLink(e) }

// sameAttributes reports whether two indexes have the same .gitattributes files.
func sameAttributes(a, b *index) bool {
	isAttributes := func(e *git.IndexEntry) bool { return strings.HasSuffix(e.Path, ".gitattributes") }
	return slices.EqualFunc(a.where(isAttributes), b.where(isAttributes), func(a, b *git.IndexEntry) bool {
		return a.Path == b.Path && a.ID() == b.ID()
	})
}

// checkCase fails if two paths would be one on a disk that ignores letter case,
// where every capture would then show a change that nobody made.
func (x *index) checkCase() error {
	spellings := make(map[string]string, len(x.Entries))
	for i := range x.Entries {
		for name := x.Entries[i].Path; name != "."; name = path.Dir(name) {
			folded := strings.ToLower(name)
			if other, seen := spellings[folded]; other == name {
				break
			} else if seen {
				return fmt.Errorf("%q and %q differ only in letter case, which this disk ignores; "+
					"rename one, or put NIGHTSHIFT_HOME on a case-sensitive volume", other, name)
			}
			spellings[folded] = name
		}
	}
	return nil
}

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
