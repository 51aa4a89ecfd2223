package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// slot is the place of one copy. It need not exist on disk yet.
type slot struct {
	dir    string
	usedAt time.Time
	pinned bool

	loaded   bool
	manifest *manifest
}

func (s *slot) name() string         { return filepath.Base(s.dir) }
func (s *slot) manifestPath() string { return filepath.Join(s.dir, "manifest") }
func (s *slot) tree() string         { return filepath.Join(s.dir, "tree") }

// copyDir is named after the project, unless that name would make the copy pass
// for the settings or the repository of the folder above.
func (s *slot) copyDir(project string) string {
	name := filepath.Base(project)
	if kindByName(name+"/hooks") == kindSettings || strings.EqualFold(name, ".git") || name == string(filepath.Separator) {
		name = "project"
	}
	return filepath.Join(s.tree(), name)
}

// load returns the slot's manifest, or nil if the slot does not hold exactly
// what a valid manifest says. It looks only once.
func (s *slot) load(ctx context.Context) (*manifest, error) {
	if !s.loaded {
		data, _ := os.ReadFile(s.manifestPath()) // unreadable is as good as corrupt
		if m := decodeManifest(data); m != nil && s.isIntact(ctx, m) {
			s.manifest = m
		}
		s.loaded = true
	}
	return s.manifest, ctx.Err()
}

// reset leaves the slot with an empty copy and no manifest.
func (s *slot) reset(project string) error {
	if err := s.remove(); err != nil {
		return err
	}
	if err := os.MkdirAll(s.copyDir(project), 0o700); err != nil {
		return err
	}
	// Git, ripgrep and the agents look upwards as far as the first .git. This one
	// leads nowhere, so a repository of dotfiles further up stays out of sight.
	if err := os.WriteFile(filepath.Join(s.tree(), ".git"), []byte("gitdir: none\n"), readOnly); err != nil {
		return err
	}
	return seal(s.tree())
}

// invalidate must come before any change to the copy.
func (s *slot) invalidate() error {
	return ignoreMissing(os.RemoveAll(s.manifestPath()))
}

func (s *slot) remove() error {
	return errors.Join(s.invalidate(), os.RemoveAll(s.dir))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}
