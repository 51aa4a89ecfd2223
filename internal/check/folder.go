package check

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nightshift/internal/text"
)

// maxManifest is the size past which a manifest or a script is refused.
const maxManifest = 4 << 20

// checkout is the user's repository. It remembers the first file that could not be read, so that
// detection reads as a list of questions.
type checkout struct {
	root string
	err  error
}

// folder is a folder of the checkout. Its path starts at the root, and is "" for the root.
type folder struct {
	*checkout
	path string
}

func (f folder) at(fromRoot string) folder { return folder{f.checkout, fromRoot} }
func (f folder) file(name string) string   { return filepath.Join(f.root, f.path, name) }

// upwards yields f, then each folder above it as far as the root.
func (f folder) upwards() iter.Seq[folder] {
	return func(yield func(folder) bool) {
		for yield(f) && f.path != "" {
			f.path = f.path[:max(0, strings.LastIndexByte(f.path, '/'))]
		}
	}
}

// first is the first of the names that is there, or "".
func (f folder) first(names ...string) string {
	for _, name := range names {
		if _, err := os.Stat(f.file(name)); err == nil {
			return name
		}
	}
	return ""
}

func (f folder) has(names ...string) bool { return f.first(names...) != "" }

func (f folder) hasFile(name string) bool {
	info, err := os.Stat(f.file(name))
	return err == nil && info.Mode().IsRegular() && filepath.IsLocal(path.Join(f.path, name))
}

// read is the text of a file, or "" if it is missing.
func (f folder) read(name string) string {
	content, err := readText(f.file(name))
	if !errors.Is(err, fs.ErrNotExist) {
		f.fail(name, err)
	}
	return content
}

func readText(file string) (string, error) {
	switch info, err := os.Stat(file); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a file")
	case info.Size() > maxManifest:
		return "", errors.New("it is larger than 4 MiB")
	}
	data, err := os.ReadFile(file)
	return text.Decode(data), err
}

// decode parses a file into value, and leaves value alone if the file is missing or blank.
func (f folder) decode(name string, unmarshal func([]byte, any) error, value any) {
	if content := f.read(name); strings.TrimSpace(content) != "" {
		f.fail(name, unmarshal([]byte(content), value))
	}
}

func (f folder) fail(name string, err error) {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("cannot read %s: %w", f.file(name), err)
	}
}

// patterns turns patterns that start at f into ones that start at the root.
func (f folder) patterns(patterns ...string) []string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(f.path)
	rooted := make([]string, len(patterns))
	for i, pattern := range patterns {
		rooted[i] = path.Join(literal, pattern)
	}
	return rooted
}

// lists reports whether a workspace's globs take in member. A glob that starts with ! excludes.
func (f folder) lists(globs []string, member folder) bool {
	inside := strings.TrimPrefix(member.path[len(f.path):], "/")
	listed := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if matches, _ := doublestar.Match(path.Clean(glob), inside); matches {
			listed = !excludes
		}
	}
	return listed
}

// find is the path from f of the shallowest of the project's own files that fits, or "". It looks
// at a bounded number of them.
func (f folder) find(fits func(file string) bool) string {
	const maxEntries = 20_000
	foreign := []string{"node_modules", "vendor", "venv", "env", "site-packages", "target", "build", "dist", "__pycache__"}
	for queue, seen := []string{"."}, 0; len(queue) > 0 && seen < maxEntries; queue = queue[1:] {
		entries, _ := os.ReadDir(f.file(queue[0])) // a folder that cannot be listed holds no evidence
		seen += len(entries)
		for _, entry := range entries {
			switch file := path.Join(queue[0], entry.Name()); {
			case strings.HasPrefix(entry.Name(), ".") || slices.Contains(foreign, entry.Name()):
			case entry.IsDir():
				queue = append(queue, file)
			case entry.Type().IsRegular() && fits(file):
				return file
			}
		}
	}
	return ""
}

// mentions reports whether a file holds the word. One that cannot be read does not.
func (f folder) mentions(file, word string) bool {
	content, _ := readText(f.file(file))
	return strings.Contains(content, word)
}
