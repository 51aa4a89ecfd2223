package snapshot

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

// scan returns the project as it is now. It reads no file: one that the cache in
// recent cannot vouch for is marked flagUnread. Git lists the project while the
// files known from last time, and their copies, are being looked at.
func (s *Store) scan(ctx context.Context, project string, recent *slot) (*manifest, error) {
	var (
		listed, cached []entry
		statuses       []status
	)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		m, err := recent.load(groupCtx)
		if m == nil {
			return err
		}
		cached, statuses = m.entries, make([]status, len(m.entries))
		return visitAll(groupCtx, project, len(cached), func(w *worker, i int) error {
			statuses[i] = w.stat(cached[i].path)
			return nil
		})
	})
	// Go runs the newest goroutine first, and git should be under way before the
	// look at the files takes every processor.
	group.Go(func() (err error) {
		l := lister{project: project, exclude: s.excludedFrom(project), maxFiles: s.maxFiles}
		listed, err = l.list(groupCtx)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	err := visitAll(ctx, project, len(listed), func(w *worker, i int) error {
		e := &listed[i]
		if at, ok := searchNear(cached, e.path, i); ok {
			e.judge(statuses[at], &cached[at])
		} else {
			e.judge(w.stat(e.path), nil)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	m := &manifest{project: project, entries: listed}
	m.dropGone()
	if m.size() > s.maxBytes {
		return nil, tooLarge(project, fmt.Sprintf("%g GiB to copy", float64(s.maxBytes)/(1<<30)))
	}
	return m, nil
}

// searchNear is search for a path that is likely to be at index hint.
func searchNear(entries []entry, path string, hint int) (int, bool) {
	if hint < len(entries) && entries[hint].path == path {
		return hint, true
	}
	return search(entries, path)
}

// judge settles a listed entry's kind, given what is at its path and what the
// cache has on it, if anything.
func (e *entry) judge(st status, cached *entry) {
	switch st.shape {
	case shapeMissing, shapeFolder: // it stays what the lister said
	case shapeSymlink:
		e.kind = kindSymlink
	case shapeOther:
		e.kind = kindUnreadable
	case shapeFile:
		e.kind = kindByName(e.path)
		switch {
		case e.kind != kindCopied:
		case st.stamp.size > maxFileSize:
			e.kind = kindTooLarge
		case cached != nil && cached.has(flagSettled) && cached.stamp == st.stamp:
			*e = *cached
		default:
			e.stamp, e.flags = st.stamp, flagUnread
		}
	}
}

// readRest reads the files that the scan left unread, so that id is right.
func (m *manifest) readRest(ctx context.Context) error {
	err := visitAll(ctx, m.project, len(m.entries), func(w *worker, i int) error {
		if e := &m.entries[i]; e.has(flagUnread) {
			w.read(e)
		}
		return nil
	})
	m.dropGone()
	return err
}

func (m *manifest) dropGone() {
	m.entries = slices.DeleteFunc(m.entries, func(e entry) bool { return e.kind == kindGone })
}

func (m *manifest) size() (bytes int64) {
	for i := range m.entries {
		if e := &m.entries[i]; e.kind == kindCopied {
			bytes += e.stamp.size
		}
	}
	return bytes
}
