package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Snapshot is a copy of a project. It does not change while it is held, and is
// safe for concurrent use.
type Snapshot struct {
	// ID is a digest of the content and of the names of what is withheld.
	ID string
	// Dir is the agent's working directory. It has the project's base name and,
	// where possible, the same path from one take to the next.
	Dir string
	// Files is sorted by Path.
	Files []File
	// TakenAt is the real time at the start of the scan.
	TakenAt time.Time

	project  string
	uncopied []entry // sorted by path
}

// File is a file in a snapshot.
type File struct {
	Path      string // slash-separated and relative
	Hash      Hash
	Size      int64
	ModTime   time.Time // the original's
	Binary    bool      // it has NUL bytes and is not UTF-16
	Generated bool      // its header says so, or it is minified
}

// Hash is the first half of the SHA-256 of some content.
type Hash [16]byte

func hashOf(content []byte) Hash {
	sum := sha256.Sum256(content)
	return Hash(sum[:len(Hash{})])
}

// String returns the hash in hexadecimal.
func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText returns the hash in hexadecimal.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (h *Hash) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	if err != nil || len(raw) != len(h) {
		return fmt.Errorf("%q is not a hash of %d hexadecimal digits", text, hex.EncodedLen(len(h)))
	}
	*h = Hash(raw)
	return nil
}

// Withheld is a file of the project that was not copied.
type Withheld struct {
	Path   string
	Reason Reason
}

// Reason says why a file is withheld, in words for a person.
type Reason string

// The reasons to withhold a file.
const (
	Secret        Reason = "secret"
	AgentSettings Reason = "agent settings"
	TooLarge      Reason = "too large"
	Symlink       Reason = "symlink"
	Unreadable    Reason = "unreadable" // FIFOs, sockets and devices too
)

// Paths returns the paths of Files.
func (s *Snapshot) Paths() []string {
	paths := make([]string, len(s.Files))
	for i := range s.Files {
		paths[i] = s.Files[i].Path
	}
	return paths
}

// Lookup returns the file with exactly this path.
func (s *Snapshot) Lookup(path string) (File, bool) {
	i, ok := s.search(path)
	if !ok {
		return File{}, false
	}
	return s.Files[i], true
}

func (s *Snapshot) search(path string) (int, bool) {
	return slices.BinarySearchFunc(s.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
}

// ReadFile returns the content of one of Files. Any other path is fs.ErrNotExist.
func (s *Snapshot) ReadFile(path string) ([]byte, error) {
	if _, ok := s.search(path); !ok {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	return os.ReadFile(filepath.Join(s.Dir, filepath.FromSlash(path)))
}

// Exists reports whether the project has this file or folder, in this letter
// case, whether or not it was copied. What cannot be known gets the benefit of
// the doubt: anything below a symbolic link, an unreadable folder or a submodule
// that is not checked out exists.
func (s *Snapshot) Exists(name string) bool {
	name = path.Clean(name)
	if _, ok := s.search(name); ok || name == "." || find(s.uncopied, name) != nil || s.hasFilesIn(name) {
		return true
	}
	if i, _ := search(s.uncopied, name+"/"); i < len(s.uncopied) && isBelow(s.uncopied[i].path, name) {
		return true
	}
	for folder := range parents(name) {
		if e := find(s.uncopied, folder); e != nil && e.kind.opaque() {
			return true
		}
	}
	return false
}

func (s *Snapshot) hasFilesIn(folder string) bool {
	i, _ := s.search(folder + "/")
	return i < len(s.Files) && isBelow(s.Files[i].Path, folder)
}

// Withheld returns the files that were not copied, sorted by path.
func (s *Snapshot) Withheld() []Withheld {
	var withheld []Withheld
	for _, e := range s.uncopied {
		if reason := e.kind.reason(); reason != "" {
			withheld = append(withheld, Withheld{Path: e.path, Reason: reason})
		}
	}
	return withheld
}
