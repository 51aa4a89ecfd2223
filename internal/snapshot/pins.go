package snapshot

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// pin keeps a slot as it is for one holder.
type pin struct {
	slot    string
	takenAt time.Time
	holder  string
}

// fileName has the holder in hexadecimal, so that any text is a safe name.
func (p pin) fileName() string {
	return fmt.Sprintf("%s.%d.%x", p.slot, p.takenAt.UnixNano(), p.holder)
}

func parsePin(name string) (pin, bool) {
	parts := strings.Split(name, ".")
	if len(parts) != 3 || parts[0] == "" {
		return pin{}, false
	}
	nanos, timeErr := strconv.ParseInt(parts[1], 10, 64)
	holder, holderErr := hex.DecodeString(parts[2])
	return pin{slot: parts[0], takenAt: time.Unix(0, nanos), holder: string(holder)}, timeErr == nil && holderErr == nil
}

// Release ends the holder's hold on its snapshot, if it has one. The copy stays,
// to make the next Take quick.
func (s *Store) Release(holder string) error {
	return s.removePins(func(p pin) bool { return p.holder == holder })
}

func (s *Store) pinDir() string { return filepath.Join(s.dir, "pins") }

func (s *Store) pins() ([]pin, error) {
	files, err := os.ReadDir(s.pinDir())
	var pins []pin
	for _, file := range files {
		if p, ok := parsePin(file.Name()); ok {
			pins = append(pins, p)
		}
	}
	return pins, ignoreMissing(err)
}

// addPin also marks the slot as used. The caller has the project's lock.
func (s *Store) addPin(p pin) error {
	if err := os.MkdirAll(s.pinDir(), 0o700); err != nil {
		return err
	}
	if err := os.Chtimes(s.slot(p.slot).dir, time.Time{}, time.Now()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.pinDir(), p.fileName()), nil, 0o600)
}

func (s *Store) removePin(p pin) error {
	return ignoreMissing(os.Remove(filepath.Join(s.pinDir(), p.fileName())))
}

func (s *Store) removePins(match func(pin) bool) error {
	pins, err := s.pins()
	for _, p := range pins {
		if match(p) {
			err = errors.Join(err, s.removePin(p))
		}
	}
	return err
}
