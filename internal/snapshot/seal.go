package snapshot

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"time"
)

const (
	// sealTime is the modification time, in Unix seconds, of everything in a
	// finished copy. It is even, for the sake of FAT.
	sealTime = 1_000_000_000
	// sampleSize is about how many files have their seal checked at one time.
	sampleSize = 1000
)

var errDamaged = errors.New("the copy is damaged")

func seal(path string) error {
	return os.Chtimes(path, time.Time{}, time.Unix(sealTime, 0))
}

func (st status) isSealed(want shape) bool {
	return st.shape == want && st.stamp.mtime == sealTime*int64(time.Second)
}

// isIntact reports whether the copy is as it was left. The seals of its folders
// show any file that was added, removed or replaced. Only a write in spite of a
// file's mode needs the file's own seal, so a large copy has those sampled: all
// of them would cost as much again as the scan of the project.
func (s *slot) isIntact(ctx context.Context, m *manifest) bool {
	root := s.copyDir(m.project)
	for _, dir := range []string{s.tree(), root} {
		if info, err := os.Lstat(dir); err != nil || info.ModTime().Unix() != sealTime {
			return false
		}
	}
	restarted := s.usedAt.Before(time.Now().Add(-uptime()))
	stride := 1 + len(m.entries)/sampleSize
	phase := rand.IntN(stride)
	err := visitAll(ctx, root, len(m.entries), func(w *worker, i int) error {
		e := &m.entries[i]
		switch {
		case e.kind != kindCopied:
			return nil
		case !w.foldersSealed(m.entries, i), i%stride == phase && !w.stat(e.path).isSealed(shapeFile):
			return errDamaged
		case restarted:
			if content, st := w.content(e.path); st.shape != shapeFile || hashOf(content) != e.hash {
				return errDamaged
			}
		}
		return nil
	})
	return err == nil
}

// foldersSealed checks the folders of entry i that the entry before does not cover.
func (w *worker) foldersSealed(entries []entry, i int) bool {
	for folder := range parents(entries[i].path) {
		if i > 0 && entries[i-1].kind == kindCopied && isBelow(entries[i-1].path, folder) {
			break
		}
		if !w.stat(folder).isSealed(shapeFolder) {
			return false
		}
	}
	return true
}
