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
	// Unread is true if the listing shows only changes to a file that the task has not
	// read. From is then the hash of the text that they start from, if it is known.
	Unread bool   `json:"unread,omitempty"`
	From   string `json:"from,omitempty"`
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
		// Changes alone only put off a whole reading, which must be worth it.
		if file.unread && file.care == always && (b.toTheEnd || len(shown.Text) >= len(after)) {
			shown = list("", after, room)
		}
		// A file reads better whole, but not at the price of a half-empty turn.
		if shown.Cut && room < limit/2 {
			break
		}
		p := piece{Path: file.Path, listing: shown}
		if file.unread && shown.Marked {
			p.Unread, p.From = true, file.baseline
		}
		s = append(s, p)
		if room -= len(shown.Text); room <= 0 {
			break
		}
	}
	return s, nil
}

// advance takes what s showed off the backlog. It is safe to repeat.
func (b *backlog) advance(s slice) {
	demoted := false
	for _, p := range s {
		i := slices.IndexFunc(b.pending, func(file pendingFile) bool { return file.Path == p.Path })
		if i < 0 {
			continue
		}
		switch file := &b.pending[i]; {
		case p.Cut:
			file.before, file.baseline, file.unread, file.changed = p.Reached, "", p.Unread, true
		case p.Unread && file.care == always: // it waits for its whole reading
			*file, demoted = pendingFile{File: file.File, class: file.class, care: file.care}, true
		default:
			b.pending = slices.Delete(b.pending, i, i+1)
		}
	}
	if demoted {
		b.sort()
	}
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
