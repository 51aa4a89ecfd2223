// Package change describes the difference between two commits, as the guards and
// the proof read it.
package change

// Git's modes for a file.
const (
	Absent     Mode = 0
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Submodule  Mode = 0o160000
)

// Mode is the kind of a file on one side of a change.
type Mode uint32

// MaxContent is the size above which a file's content is not loaded.
const MaxContent = 8 << 20

// Set is all that differs between two commits. A renamed file is one deleted and
// one added.
type Set struct {
	Base, Commit string
	// Files are sorted by path.
	Files []File
}

// File is one path that differs.
type File struct {
	// Path is from the repository's root, with forward slashes.
	Path          string
	Before, After Version
	// Added and Removed count lines, and are zero for a binary file.
	Added, Removed int
}

// Version is one side of a [File].
type Version struct {
	Mode Mode
	Size int64
	// Content is nil if the file is absent, a submodule, or over [MaxContent].
	Content []byte
}

// Exists reports whether the file is there on this side.
func (v Version) Exists() bool { return v.Mode != Absent }
