package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// tree maps slash-separated paths to content.
type tree = map[string]string

func TestMain(m *testing.M) {
	// The developer's global ignore rules must not hide the tests' files.
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull} {
		os.Setenv(name, value)
	}
	m.Run()
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Snapshot{}, manifest{}, entry{}, stamp{})); diff != "" {
		tb.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func take(tb testing.TB, store *Store, project, holder string) *Snapshot {
	tb.Helper()
	snap, err := store.Take(tb.Context(), project, holder)
	must(tb, err)
	return snap
}

// takeOnce takes a snapshot and releases it.
func takeOnce(tb testing.TB, store *Store, project string) *Snapshot {
	tb.Helper()
	snap := take(tb, store, project, "once")
	must(tb, store.Release("once"))
	return snap
}

// fresh takes a snapshot in a store of its own.
func fresh(tb testing.TB, project string) *Snapshot {
	tb.Helper()
	return take(tb, NewStore(tb.TempDir()), project, "job")
}

// holds checks that the snapshot describes exactly these files, and that its
// folder holds exactly them, as private regular files, and no empty folder.
func holds(tb testing.TB, snap *Snapshot, want tree) {
	tb.Helper()
	onDisk := tree{}
	must(tb, filepath.WalkDir(snap.Dir, func(path string, d fs.DirEntry, err error) error {
		must(tb, err)
		info, err := d.Info()
		must(tb, err)
		if mode := info.Mode(); mode != 0o400 && mode.Perm() != 0o700 || mode.IsDir() != (mode.Perm() == 0o700) {
			return fmt.Errorf("%s has mode %v", path, mode)
		}
		if d.IsDir() {
			if children, _ := os.ReadDir(path); len(children) == 0 && path != snap.Dir {
				return fmt.Errorf("%s is empty", path)
			}
			return nil
		}
		content, err := os.ReadFile(path)
		onDisk[filepath.ToSlash(path[len(snap.Dir)+1:])] = string(content)
		return err
	}))
	equal(tb, "the copy", onDisk, want)
	equal(tb, "paths", snap.Paths(), append([]string{}, slices.Sorted(maps.Keys(want))...))
	for _, file := range snap.Files {
		if content := want[file.Path]; file.Hash != hashOf([]byte(content)) || file.Size != int64(len(content)) {
			tb.Fatalf("%+v does not describe %q", file, content)
		}
	}
}
