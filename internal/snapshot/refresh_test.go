//go:build unix

package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"nightshift/internal/testkit/gittest"
)

// TestRandomHistory mixes edits of one size, swaps of files and folders, secrets
// that come and go, and holders that force other slots.
func TestRandomHistory(t *testing.T) {
	const key = "-----BEGIN PRIVATE KEY-----"
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for _, project := range []string{gittest.Init(t, tree{"a/b": "0", "b": "0"}), gittest.Plain(t, tree{"a/b": "0", "b": "0"})} {
		store, files := NewStore(t.TempDir()), tree{"a/b": "0", "b": "0"}
		held := map[string]tree{}
		for range 100 {
			for range random.IntN(3) {
				path := pick("a", "a-", "a/b", "a/b/c", "a/c", "a0", "b", "b/a/a")
				makeRoom(t, project, files, path)
				if content := pick("0", "1", "longer", "", key, "delete"); content != "delete" {
					files[path] = content
					gittest.Write(t, project, tree{path: content})
				}
			}
			holder := pick("x", "x", "y", "z")
			if held[holder] == nil {
				held[holder] = maps.Clone(files)
				maps.DeleteFunc(held[holder], func(_, content string) bool { return content == key })
			}
			snap := take(t, store, project, holder)
			holds(t, snap, held[holder])
			if m, _ := store.slot(slotOf(snap).name()).load(t.Context()); m == nil {
				t.Fatal("the copy was left unsealed")
			}
			if random.IntN(4) > 0 {
				must(t, store.Release(holder))
				delete(held, holder)
			}
		}
	}
}

// makeRoom deletes, from the project and from files, whatever is in the way of path.
func makeRoom(t *testing.T, project string, files tree, path string) {
	t.Helper()
	for other := range files {
		if other == path || isBelow(other, path) || isBelow(path, other) {
			must(t, os.Remove(filepath.Join(project, other)))
			delete(files, other)
		}
	}
	must(t, os.RemoveAll(filepath.Join(project, path)))
}

func TestOnlyChangedFilesAreWritten(t *testing.T) {
	project, store := gittest.Plain(t, tree{"touched": "1", "edited": "1"}), NewStore(t.TempDir())
	first := takeOnce(t, store, project)
	// A write would put the mode back.
	must(t, os.Chmod(filepath.Join(first.Dir, "touched"), 0o440))
	gittest.Write(t, project, tree{"touched": "1", "edited": "2"})
	equal(t, "Dir", takeOnce(t, store, project).Dir, first.Dir)
	info, err := os.Stat(filepath.Join(first.Dir, "touched"))
	must(t, err)
	equal(t, "mode", info.Mode(), 0o440)
}

func TestStatCache(t *testing.T) {
	now := time.Unix(1000, 500e6)
	for changed, want := range map[time.Time]bool{
		now.Add(-4 * time.Millisecond): false, now.Add(-time.Second): true, now.Add(time.Hour): false,
		time.Unix(999, 0): false, time.Unix(998, 0): true,
	} {
		equal(t, fmt.Sprint("settled since ", changed), stamp{ctime: changed.UnixNano()}.settledAt(now), want)
	}

	was := stamp{1, 2, 3, 4}
	isRead := func(cached flags, now stamp) bool {
		e := entry{path: "a"}
		e.judge(status{shapeFile, now}, &entry{path: "a", kind: kindCopied, stamp: was, flags: cached})
		return e.has(flagUnread)
	}
	equal(t, "a settled file is read", isRead(flagSettled, was), false)
	equal(t, "a racy file is read", isRead(0, was), true)
	for _, now := range []stamp{{9, 2, 3, 4}, {1, 9, 3, 4}, {1, 2, 9, 4}, {1, 2, 3, 9}} {
		equal(t, fmt.Sprint("is read at ", now), isRead(flagSettled, now), true)
	}
}

func TestChangesDuringTheScan(t *testing.T) {
	project := gittest.Plain(t, tree{"d/vanishes": "1", "grows": "1", "link": "1", "pipe": "1", "edited": "1"})
	store := NewStore(t.TempDir())
	slot := store.slot(slotOf(takeOnce(t, store, project)).name())
	gittest.Write(t, project, tree{"d/vanishes": "22", "grows": "22", "link": "22", "pipe": "22", "edited": "22"})
	scanned, err := store.scan(t.Context(), project, slot)
	must(t, err)

	for _, name := range []string{"d", "link", "pipe"} {
		must(t, os.RemoveAll(filepath.Join(project, name)))
	}
	must(t, os.Symlink("edited", filepath.Join(project, "link")))
	must(t, syscall.Mkfifo(filepath.Join(project, "pipe"), 0o600))
	gittest.Write(t, project, tree{"grows": strings.Repeat("x", maxFileSize+1), "edited": "333"})
	must(t, slot.refresh(t.Context(), scanned))
	holds(t, scanned.snapshot(slot.copyDir(project), time.Time{}), tree{"edited": "333"})
	equal(t, "withheld next time", takeOnce(t, store, project).Withheld(),
		[]Withheld{{"grows", TooLarge}, {"link", Symlink}, {"pipe", Unreadable}})
}

func TestDamagedCopyIsRebuilt(t *testing.T) {
	files := tree{"a": "a", "lib/deep/b": "b", "lib/deep/c": "c"}
	project := gittest.Plain(t, files)
	edit := func(path string) error { return errors.Join(os.Chmod(path, 0o600), os.WriteFile(path, []byte("x"), 0)) }
	for name, damage := range map[string]func(*Snapshot) error{
		"slot deleted":     func(s *Snapshot) error { return os.RemoveAll(slotOf(s).dir) },
		"copy deleted":     func(s *Snapshot) error { return os.RemoveAll(s.Dir) },
		"file deleted":     func(s *Snapshot) error { return os.Remove(s.Dir + "/lib/deep/c") },
		"file edited":      func(s *Snapshot) error { return edit(s.Dir + "/lib/deep/c") },
		"settings planted": func(s *Snapshot) error { return os.WriteFile(s.Dir+"/lib/.mcp.json", nil, 0o600) },
		"manifest cut":     func(s *Snapshot) error { return os.Truncate(slotOf(s).manifestPath(), 90) },
		"write lost in a power cut": func(s *Snapshot) error {
			setAge(t, s, uptime()+time.Hour)
			return errors.Join(edit(s.Dir+"/a"), seal(s.Dir+"/a"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			store := NewStore(t.TempDir())
			must(t, damage(takeOnce(t, store, project)))
			snap := take(t, store, project, "job")
			holds(t, snap, files)
			must(t, damage(snap))
			holds(t, take(t, store, project, "other"), files)
			holds(t, take(t, store, project, "job"), files)
		})
	}
}

func child(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{"-test.run=^TestChild$", "--"}, args...)...)
	cmd.Env = append(os.Environ(), "SNAPSHOT_TEST_CHILD=1")
	return cmd
}

// TestChild is the other process of the tests that need one.
func TestChild(t *testing.T) {
	if os.Getenv("SNAPSHOT_TEST_CHILD") == "" {
		t.Skip("run by other tests")
	}
	args := os.Args[len(os.Args)-4:]
	if args[0] == "take on a full disk" {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: 1000}))
	}
	take(t, NewStore(args[1]), args[2], args[3])
}

func TestFullDisk(t *testing.T) {
	project, store := gittest.Plain(t, tree{"a": "old"}), NewStore(t.TempDir())
	takeOnce(t, store, project)
	files := tree{"a": "new", "b": strings.Repeat("x", 2000)}
	gittest.Write(t, project, files)
	out, _ := child(t, "take on a full disk", store.dir, project, "job").CombinedOutput()
	if !strings.Contains(string(out), "disk has room") {
		t.Fatalf("the take said: %s", out)
	}
	equal(t, "slots and pins", count(t, store), [2]int{0, 0})
	holds(t, take(t, store, project, "job"), files)
}

func TestKillDuringRefresh(t *testing.T) {
	version := func(content string) tree {
		files := tree{}
		for n := range 300 {
			files[fmt.Sprintf("d%d/f%03d", n/100, n)] = content
		}
		return files
	}
	project, store := gittest.Plain(t, version("old")), NewStore(t.TempDir())
	dir := takeOnce(t, store, project).Dir
	for _, reached := range []string{"d0/f000", "d1/f150", "d2/f299"} {
		gittest.Write(t, project, version("new"))
		cmd := child(t, "take", store.dir, project, "killed")
		must(t, cmd.Start())
		exited := make(chan struct{}, 1)
		go func() {
			_ = cmd.Wait() // it is killed
			exited <- struct{}{}
		}()
		for content := []byte{}; string(content) != "new" && len(exited) == 0; {
			content, _ = os.ReadFile(filepath.Join(dir, reached))
		}
		_ = cmd.Process.Kill() // it may have finished
		<-exited
		// Back to what the old manifest says, which the copy no longer holds.
		gittest.Write(t, project, version("old"))
		must(t, store.Release("killed"))
		holds(t, takeOnce(t, store, project), version("old"))
	}
}
