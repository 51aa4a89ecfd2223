package lang

import (
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// maxManifest bounds what is read of a package.json or a Cargo.toml.
const maxManifest = 1 << 20

// Read is the content of a small regular file, or nothing.
func (s Site) Read(name string) []byte {
	if info, err := fs.Stat(s.Tree, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifest {
		return nil
	}
	content, _ := fs.ReadFile(s.Tree, name)
	return content
}

// Has reports whether a file or folder exists.
func (s Site) Has(name string) bool {
	_, err := fs.Stat(s.Tree, name)
	return err == nil
}

// Abs is the absolute form of a path from the repository's root.
func (s Site) Abs(name string) string { return filepath.Join(s.Root, filepath.FromSlash(name)) }

// Nearest is the closest folder around the selection that has one of these files.
func (s Site) Nearest(selection Selection, names ...string) (dir string, ok bool) {
	for dir := range selection.Folders() {
		for _, name := range names {
			if s.Has(path.Join(dir, name)) {
				return dir, true
			}
		}
	}
	return "", false
}

// Folders lists the folders around the selection, from its own to the repository's root.
func (s Selection) Folders() iter.Seq[string] {
	return func(yield func(string) bool) {
		dir := s.Path
		if !s.Folder {
			dir = path.Dir(dir)
		}
		for yield(dir) && dir != "." {
			dir = path.Dir(dir)
		}
	}
}

// Relative is name as seen from dir, in a form that cannot be taken for a flag.
func Relative(dir, name string) string {
	relative, err := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(name))
	if err != nil || relative == "." {
		return "."
	}
	return "./" + filepath.ToSlash(relative)
}

// Group gathers selections by key, in the order of their first members, and leaves out
// those that have none.
func Group[K comparable](files []Selection, key func(Selection) (K, bool)) iter.Seq2[K, []Selection] {
	var keys []K
	groups := map[K][]Selection{}
	for _, file := range files {
		if k, ok := key(file); ok {
			if groups[k] == nil {
				keys = append(keys, k)
			}
			groups[k] = append(groups[k], file)
		}
	}
	return func(yield func(K, []Selection) bool) {
		for _, k := range keys {
			if !yield(k, groups[k]) {
				return
			}
		}
	}
}

// Paths lists the selections' paths.
func Paths(files []Selection) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// Names lists the selected tests, or nothing if they cannot all be chosen by name.
func Names(files []Selection) []string {
	var names []string
	for _, file := range files {
		if len(file.Tests) == 0 {
			return nil
		}
		for _, test := range file.Tests {
			if test.Computed {
				return nil
			}
			names = append(names, test.Name)
		}
	}
	return names
}

// AnyOf is a regular expression, for Go or JavaScript, that matches any of the names.
func AnyOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "(" + strings.Join(quoted, "|") + ")"
}
