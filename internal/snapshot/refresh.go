package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const readOnly = 0o400

// refresh makes a free slot hold the scanned project, and completes next with
// what it reads on the way.
func (s *slot) refresh(ctx context.Context, next *manifest) error {
	old, err := s.load(ctx)
	switch {
	case err != nil:
		return err
	case old == nil:
		old, err = &manifest{}, s.reset(next.project)
	case slices.Equal(old.entries, next.entries):
		return nil
	default:
		err = s.invalidate()
	}
	if err == nil {
		u := update{root: s.copyDir(next.project), touched: map[string]bool{".": true}}
		err = u.apply(ctx, old, next)
	}
	if err == nil {
		err = os.WriteFile(s.manifestPath(), next.encode(), 0o600)
	}
	if err != nil {
		// Half a copy is of no use, and a full disk wants its space back.
		return errors.Join(err, s.remove())
	}
	return nil
}

// update turns the copy of one manifest into the copy of another.
type update struct {
	root    string
	touched map[string]bool // the folders to seal again
}

// transfer is a file to read and, if it differs from its copy, to write.
type transfer struct {
	entry  *entry
	copied *entry // nil if there is no copy yet
}

func (u *update) apply(ctx context.Context, old, next *manifest) error {
	// Removals go first, since a new file may take the place of a folder.
	if err := u.removeStale(old, next); err != nil {
		return err
	}
	transfers := plan(old, next)
	err := visitAll(ctx, next.project, len(transfers), func(w *worker, i int) error {
		return u.transfer(w, transfers[i])
	})
	if err != nil {
		return err
	}
	for _, t := range transfers {
		u.touch(t.entry.path)
		if t.entry.kind != kindCopied && t.copied != nil { // it vanished, or turned out to be secret
			if err := u.remove(t.entry.path); err != nil {
				return err
			}
		}
	}
	next.dropGone()
	for folder := range u.touched {
		if err := ignoreMissing(seal(u.path(folder))); err != nil && !cannotHold(err) {
			return err
		}
	}
	return nil
}

func (u *update) removeStale(old, next *manifest) error {
	wanted := seeker{entries: next.entries}
	for i := range old.entries {
		if e := &old.entries[i]; e.kind == kindCopied && wanted.copied(e.path) == nil {
			if err := u.remove(e.path); err != nil {
				return err
			}
		}
	}
	return nil
}

func plan(old, next *manifest) []transfer {
	var transfers []transfer
	present := seeker{entries: old.entries}
	for i := range next.entries {
		e := &next.entries[i]
		if e.kind != kindCopied {
			continue
		}
		if copied := present.copied(e.path); e.has(flagUnread) || copied == nil || copied.hash != e.hash {
			transfers = append(transfers, transfer{entry: e, copied: copied})
		}
	}
	return transfers
}

func (u *update) transfer(w *worker, t transfer) error {
	e, path := t.entry, u.path(t.entry.path)
	content := w.read(e)
	if e.kind != kindCopied || t.copied != nil && t.copied.hash == e.hash {
		return nil
	}
	if t.copied != nil {
		return overwrite(path, content)
	}
	err := create(path, content)
	if cannotHold(err) {
		*e = entry{path: e.path, kind: kindUnreadable}
		return nil
	}
	return err
}

// cannotHold reports whether a path is fine in the project but not in the copy:
// it is too long there, or clashes with one that differs only in letter case.
func cannotHold(err error) bool {
	return errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

func create(path string, content []byte) error {
	open := func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, readOnly) }
	file, err := open()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			file, err = open()
		}
	}
	if err != nil {
		return err
	}
	return fill(file, content)
}

// overwrite costs a fraction of replacing the file, or of emptying it first,
// which makes ext4 flush it.
func overwrite(path string, content []byte) error {
	if err := os.Chmod(path, 0o600); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Chmod(readOnly), file.Truncate(int64(len(content))), fill(file, content))
}

// fill writes, closes and seals a file of the copy.
func fill(file *os.File, content []byte) error {
	_, err := file.Write(content)
	return errors.Join(err, file.Close(), seal(file.Name()))
}

// remove deletes a file of the copy, and the folders that this leaves empty.
func (u *update) remove(file string) error {
	u.touch(file)
	if err := ignoreMissing(os.Remove(u.path(file))); err != nil {
		return err
	}
	for folder := range parents(file) {
		if os.Remove(u.path(folder)) != nil {
			break
		}
	}
	return nil
}

func (u *update) touch(file string) {
	for folder := range parents(file) {
		if u.touched[folder] {
			break
		}
		u.touched[folder] = true
	}
}

func (u *update) path(file string) string { return filepath.Join(u.root, filepath.FromSlash(file)) }
