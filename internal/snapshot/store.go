package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The failures of Take that lie with the project, for errors.Is. The errors that
// wrap them name the cure.
var (
	ErrMissingProject = errors.New("the project folder is missing")
	ErrTooLarge       = errors.New("the project is too large")
)

func tooLarge(project, limit string) error {
	return fmt.Errorf("%w: %s has more than %s; name a folder inside it, or list what needs no review in .gitignore",
		ErrTooLarge, project, limit)
}

// Store keeps snapshots in one folder, which goroutines and processes may share.
type Store struct {
	dir      string
	exclude  []string
	maxFiles int
	maxBytes int64
}

// NewStore returns the store in dir, which is made when first needed. Neither dir
// nor the absolute folders in exclude are copied, should they lie inside a project.
func NewStore(dir string, exclude ...string) *Store {
	return &Store{dir: dir, exclude: append([]string{dir}, exclude...), maxFiles: 200_000, maxBytes: 2 << 30}
}

// Take returns a snapshot of the project, given by its absolute real path, that
// stays as it is until every holder has released it.
//
// A holder that has one already gets that one, and the project is not looked at.
// Only if its copy has been deleted or damaged does it get a new one.
func (s *Store) Take(ctx context.Context, project, holder string) (*Snapshot, error) {
	if snap, err := s.held(ctx, holder); snap != nil || err != nil {
		return snap, err
	}
	project, err := resolveProject(project)
	if err != nil {
		return nil, err
	}
	key := keyOf(project)
	lock, err := s.lockFor(key)
	if err != nil {
		return nil, s.cannotWrite(err)
	}
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	// Another call for this holder may have had the lock.
	if snap, err := s.held(ctx, holder); snap != nil || err != nil {
		return snap, err
	}

	slots, err := s.slotsOf(key)
	if err != nil {
		return nil, err
	}
	takenAt := time.Now().Round(0)
	scanned, err := s.scan(ctx, project, slots[0])
	if err != nil {
		return nil, err
	}
	slot, m, err := place(ctx, slots, scanned)
	if err == nil {
		err = s.addPin(pin{slot: slot.name(), takenAt: takenAt, holder: holder})
	}
	if err != nil {
		return nil, s.cannotWrite(err)
	}
	return m.snapshot(slot.copyDir(project), takenAt), nil
}

// held returns the holder's snapshot, or nil if it has no sound one.
func (s *Store) held(ctx context.Context, holder string) (*Snapshot, error) {
	pins, err := s.pins()
	if err != nil {
		return nil, err
	}
	for _, p := range pins {
		if p.holder != holder {
			continue
		}
		slot := s.slot(p.slot)
		m, err := slot.load(ctx)
		if err != nil {
			return nil, err
		}
		if m != nil {
			return m.snapshot(slot.copyDir(m.project), p.takenAt), nil
		}
		if err := s.removePin(p); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// place finds the scanned project a slot: a pinned one with the same content, or
// else the first free one.
func place(ctx context.Context, slots []*slot, scanned *manifest) (*slot, *manifest, error) {
	for _, slot := range slots {
		if !slot.pinned {
			continue
		}
		if err := scanned.readRest(ctx); err != nil {
			return nil, nil, err
		}
		if m, err := slot.load(ctx); err != nil || m != nil && m.id() == scanned.id() {
			return slot, m, err
		}
	}
	free := slots[slices.IndexFunc(slots, func(s *slot) bool { return !s.pinned })]
	return free, scanned, free.refresh(ctx, scanned)
}

func resolveProject(project string) (string, error) {
	resolved, err := filepath.EvalSymlinks(project)
	if ignoreMissing(err) != nil {
		return "", err
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%w: there is no folder at %s; restore it or correct the path", ErrMissingProject, project)
	}
	return resolved, nil
}

// excludedFrom returns the excluded folders inside the project, relative to it.
func (s *Store) excludedFrom(project string) []string {
	var inside []string
	for _, folder := range s.exclude {
		resolved, err := filepath.EvalSymlinks(folder)
		if err != nil {
			continue // what is not there is not copied
		}
		if rel, err := filepath.Rel(project, resolved); err == nil && filepath.IsLocal(rel) {
			inside = append(inside, filepath.ToSlash(rel))
		}
	}
	return inside
}

func (s *Store) cannotWrite(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return fmt.Errorf("cannot copy the project; check that %s is writable and that its disk has room: %w", s.dir, err)
}
