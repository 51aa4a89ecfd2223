package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nightshift/internal/snapshot"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

// maxSliceFiles keeps a slice of tiny files from being too many to attend to.
const maxSliceFiles = 80

// slice is the code for one turn.
type slice []piece

// piece is one file's part in a slice.
type piece struct {
	Path string `json:"path"`
	listing
}

// next cuts a slice of about limit bytes from the front of the backlog.
func (b *backlog) next(ctx context.Context, q store.Queries, limit int) (s slice, err error) {
	room := limit
	for _, file := range b.pending[:min(len(b.pending), maxSliceFiles)] {
		before := file.before
		if before == "" && file.baseline != "" {
			if before, err = q.BaselineText(ctx, file.baseline); err != nil {
				return nil, err
			}
		}
		after, err := readText(b.snap, file.Path)
		if err != nil {
			return nil, err
		}
		shown := list(before, after, room)
		// A file reads better whole, but not at the price of a half-empty turn.
		if shown.Cut && room < limit/2 {
			break
		}
		s = append(s, piece{Path: file.Path, listing: shown})
		if room -= len(shown.Text); room <= 0 {
			break
		}
	}
	return s, nil
}

// advance takes what s showed off the backlog. It is safe to repeat.
func (b *backlog) advance(s slice) {
	for _, p := range s {
		i := slices.IndexFunc(b.pending, func(file pendingFile) bool { return file.Path == p.Path })
		switch {
		case i < 0:
		case p.Cut:
			b.pending[i].before, b.pending[i].baseline, b.pending[i].changed = p.Reached, "", true
		default:
			b.pending = slices.Delete(b.pending, i, i+1)
		}
	}
}

// markRead moves a file's baseline to where the piece reached.
func (b *backlog) markRead(ctx context.Context, tx *store.Tx, p piece) error {
	if p.Cut {
		return tx.SetBaseline(ctx, b.coverage.Pair, p.Path, digest(p.Reached), p.Reached)
	}
	content, err := readText(b.snap, p.Path)
	if err != nil {
		return err
	}
	return tx.SetBaseline(ctx, b.coverage.Pair, p.Path, hashOf(b.snap, p.Path), content)
}

func readText(snap *snapshot.Snapshot, path string) (string, error) {
	data, err := snap.ReadFile(path)
	return text.Decode(data), err
}

// hashOf is empty for a file that is not in the snapshot.
func hashOf(snap *snapshot.Snapshot, path string) string {
	if file, ok := snap.Lookup(path); ok {
		return file.Hash.String()
	}
	return ""
}

// shown leaves out the files whose change, such as of line endings, does not show.
func (s slice) shown() slice {
	return slices.DeleteFunc(slices.Clone(s), func(p piece) bool { return p.Text == "" })
}

func (s slice) find(path string) (piece, bool) {
	if i := slices.IndexFunc(s, func(p piece) bool { return p.Path == path }); i >= 0 {
		return s[i], true
	}
	return piece{}, false
}

func (s slice) bytes() (n int) {
	for _, p := range s {
		n += len(p.Text)
	}
	return n
}

// describe names the slice for a person who is watching.
func (s slice) describe() string {
	names := make([]string, len(s))
	for i, p := range s {
		names[i] = p.Path
	}
	return fmt.Sprintf("reads %s (%d KB): %s", text.Plural(len(s), "file"), (s.bytes()+1023)/1024, strings.Join(names, ", "))
}
