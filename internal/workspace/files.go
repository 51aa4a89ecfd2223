package workspace

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// names lists a folder, which need not exist.
func names(dir string) ([]string, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}

// prefixes yields the folders above a slash-separated path, the outermost first,
// and then the path.
func prefixes(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
		yield(path)
	}
}

func partition(paths []string, match func(string) bool) (matching, others []string) {
	for _, path := range paths {
		if match(path) {
			matching = append(matching, path)
		} else {
			others = append(others, path)
		}
	}
	return matching, others
}

// has reports whether sorted paths include one.
func has(sorted []string, path string) bool {
	_, found := slices.BinarySearch(sorted, path)
	return found
}

// isFolderBelow reports whether a path below root is a folder, with no link on the way.
func isFolderBelow(root, path string) bool {
	for folder := range prefixes(path) {
		if info, err := os.Lstat(filepath.Join(root, folder)); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// ownFolder lets the owner read and change a folder.
func ownFolder(path string) error {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&0o700 == 0o700 {
		return err
	}
	return os.Chmod(path, info.Mode()|0o700)
}

// removeAll is os.RemoveAll that read-only folders do not stop.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	err := filepath.WalkDir(path, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			err = ownFolder(path)
		}
		return ignoreMissing(err)
	})
	return errors.Join(ignoreMissing(err), os.RemoveAll(path))
}

// makeFolder makes path a real folder, and removes what else is there.
func makeFolder(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return nil
	}
	if err := ignoreMissing(os.Remove(path)); err != nil {
		return err
	}
	return os.MkdirAll(path, 0o777)
}

// vacate prepares for a new file at a path below root, and returns its full name.
// What is in the way goes, so that no symbolic link is followed.
func vacate(root, path string) (string, error) {
	for folder := range prefixes(path) {
		if folder == path {
			break
		}
		if err := makeFolder(filepath.Join(root, folder)); err != nil {
			return "", err
		}
	}
	name := filepath.Join(root, path)
	return name, removeAll(name)
}

// writeFiles writes those of the files that have content below dir, a new folder of ours.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		if content == "" {
			continue
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// copyFile makes a new file with the content, mode and modification time of another.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// publishFile copies a file to where it must appear whole or not at all.
func publishFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	partial := to + "." + rand.Text()
	defer os.Remove(partial)
	if err := copyFile(from, partial); err != nil {
		return err
	}
	return os.Rename(partial, to)
}

// quote writes text as git reads it in a configuration file or a list of alternates.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}
