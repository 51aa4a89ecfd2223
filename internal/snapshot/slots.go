package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// maxIdle is how long a copy that nobody uses is kept.
const maxIdle = 30 * 24 * time.Hour

// Sweep drops the pins of holders that are not live, all but one free copy of
// each project, and the copies unused for 30 days. It waits for no lock, and with
// nothing to do it reads two small folders and writes nothing.
func (s *Store) Sweep(live func(holder string) bool) error {
	if err := s.removePins(func(p pin) bool { return !live(p.holder) }); err != nil {
		return err
	}
	projects, err := s.slotsByProject()
	for key, slots := range projects {
		if len(surplus(slots)) > 0 {
			err = errors.Join(err, s.removeSurplus(key))
		}
	}
	return err
}

func surplus(slots []*slot) []*slot {
	free := slices.DeleteFunc(slices.Clone(slots), func(s *slot) bool { return s.pinned })
	if len(free) > 0 && time.Since(free[0].usedAt) < maxIdle {
		return free[1:]
	}
	return free
}

func (s *Store) removeSurplus(key string) error {
	lock, err := s.lockFor(key)
	if err != nil {
		return err
	}
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer lock.Close()
	projects, err := s.slotsByProject() // one may have been pinned meanwhile
	for _, slot := range surplus(projects[key]) {
		err = errors.Join(err, slot.remove())
	}
	return err
}

// lockFor returns the lock to hold while pinning, changing or removing a
// project's slots. A lock file cannot safely be deleted, so projects share a
// fixed number of them.
func (s *Store) lockFor(key string) (*flock.Flock, error) {
	dir := filepath.Join(s.dir, "locks")
	return flock.New(filepath.Join(dir, key[:2])), os.MkdirAll(dir, 0o700)
}

func (s *Store) slotDir() string { return filepath.Join(s.dir, "slots") }

func (s *Store) slot(name string) *slot {
	slot := &slot{dir: filepath.Join(s.slotDir(), name)}
	if info, err := os.Lstat(slot.dir); err == nil {
		slot.usedAt = info.ModTime()
	}
	return slot
}

// slotsByProject returns the slots that exist or are pinned, the most recently
// used first.
func (s *Store) slotsByProject() (map[string][]*slot, error) {
	pins, pinErr := s.pins()
	dirs, dirErr := os.ReadDir(s.slotDir())
	if err := errors.Join(pinErr, ignoreMissing(dirErr)); err != nil {
		return nil, err
	}
	pinned := map[string]bool{}
	for _, dir := range dirs {
		pinned[dir.Name()] = false
	}
	for _, p := range pins {
		pinned[p.slot] = true
	}
	projects := map[string][]*slot{}
	for name, isPinned := range pinned {
		key, _, _ := strings.Cut(name, "-")
		if len(key) != keyLength {
			continue
		}
		slot := s.slot(name)
		slot.pinned = isPinned
		projects[key] = append(projects[key], slot)
	}
	for _, slots := range projects {
		slices.SortFunc(slots, func(a, b *slot) int { return b.usedAt.Compare(a.usedAt) })
	}
	return projects, nil
}

// slotsOf returns a project's slots and then an unused one, so that one is free.
func (s *Store) slotsOf(key string) ([]*slot, error) {
	projects, err := s.slotsByProject()
	slots := projects[key]
	for n := 0; ; n++ {
		name := fmt.Sprintf("%s-%d", key, n)
		if !slices.ContainsFunc(slots, func(s *slot) bool { return s.name() == name }) {
			return append(slots, s.slot(name)), err
		}
	}
}

const keyLength = 16

// keyOf names a project in the store.
func keyOf(project string) string { return hashOf([]byte(project)).String()[:keyLength] }
