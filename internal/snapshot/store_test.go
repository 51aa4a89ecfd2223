//go:build unix

package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"nightshift/internal/testkit/gittest"
)

func TestHolding(t *testing.T) {
	project, dir := gittest.Init(t, tree{"a": "one"}), t.TempDir()
	store := NewStore(dir)
	first := take(t, store, project, "../job 1")

	gittest.Write(t, project, tree{"a": "one"})
	shared := take(t, store, project, "job 2")
	equal(t, "after a touch", []string{shared.Dir, shared.ID}, []string{first.Dir, first.ID})

	gittest.Write(t, project, tree{"a": "two"})
	must(t, store.Release("job 2"))
	must(t, store.Release("job 2"))
	changed := take(t, store, project, "job 3")
	holds(t, changed, tree{"a": "two"})
	holds(t, first, tree{"a": "one"})
	equal(t, "same id", changed.ID == first.ID, false)

	gittest.Write(t, project, tree{"a": "one"})
	equal(t, "after a revert", take(t, store, project, "job 4").Dir, first.Dir)

	must(t, os.RemoveAll(project))
	equal(t, "after a restart", take(t, NewStore(dir), project, "../job 1"), first)
}

func TestIDIsOfContentAlone(t *testing.T) {
	id := func(files tree) string { return fresh(t, gittest.Plain(t, files)).ID }
	want := id(tree{"a": "1", ".env": "1"})
	equal(t, "id elsewhere", id(tree{"a": "1", ".env": "2"}), want)
	for _, other := range []tree{{"a": "2", ".env": "1"}, {"b": "1", ".env": "1"}, {"a": "1"}} {
		equal(t, fmt.Sprint("same id as ", other), id(other) == want, false)
	}
}

func TestConcurrentTakersShareOneCopy(t *testing.T) {
	project, dir := gittest.Init(t, tree{"a": "a"}), t.TempDir()
	var group errgroup.Group
	for n := range 4 {
		group.Go(func() error { return child(t, "take", dir, project, fmt.Sprint("process ", n)).Run() })
		group.Go(func() error {
			_, err := NewStore(dir).Take(t.Context(), project, fmt.Sprint("goroutine ", n/2))
			return errors.Join(err, NewStore(dir).Sweep(func(string) bool { return true }))
		})
	}
	must(t, group.Wait())
	equal(t, "slots and pins", count(t, NewStore(dir)), [2]int{1, 6})
}

func count(t *testing.T, store *Store) [2]int {
	t.Helper()
	slots, _ := os.ReadDir(store.slotDir())
	pins, err := store.pins()
	must(t, err)
	return [2]int{len(slots), len(pins)}
}

func TestSweep(t *testing.T) {
	project, store := gittest.Plain(t, nil), NewStore(filepath.Join(t.TempDir(), "snapshots"))
	only := func(live string) func(string) bool { return func(holder string) bool { return holder == live } }
	must(t, store.Sweep(only("")))
	if _, err := os.Stat(store.dir); err == nil {
		t.Error("sweeping made the store")
	}

	var snaps []*Snapshot
	for n, age := range []time.Duration{2 * maxIdle, time.Hour, 2 * time.Hour} {
		gittest.Write(t, project, tree{"a": fmt.Sprint(n)})
		snaps = append(snaps, take(t, store, project, fmt.Sprint(n)))
		setAge(t, snaps[n], age)
	}
	must(t, store.Sweep(only("0")))
	equal(t, "slots and pins", count(t, store), [2]int{2, 1})
	holds(t, snaps[0], tree{"a": "0"})
	holds(t, snaps[1], tree{"a": "1"})

	setAge(t, snaps[1], maxIdle+time.Hour)
	lock, err := store.lockFor(keyOf(project))
	must(t, errors.Join(err, lock.Lock()))
	must(t, store.Sweep(only("")))
	equal(t, "slots and pins during a take", count(t, store), [2]int{2, 0})
	must(t, lock.Close())
	must(t, store.Sweep(only("")))
	equal(t, "slots and pins", count(t, store), [2]int{0, 0})
}

func slotOf(snap *Snapshot) *slot { return &slot{dir: filepath.Dir(filepath.Dir(snap.Dir))} }

func setAge(t *testing.T, snap *Snapshot, age time.Duration) {
	t.Helper()
	must(t, os.Chtimes(slotOf(snap).dir, time.Time{}, time.Now().Add(-age)))
}

func TestCancelledTakeKeepsThePin(t *testing.T) {
	project, store := gittest.Plain(t, tree{"a": "a"}), NewStore(t.TempDir())
	take(t, store, project, "old")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, holder := range []string{"old", "new"} {
		if _, err := store.Take(ctx, project, holder); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", holder, err)
		}
	}
	equal(t, "slots and pins", count(t, store), [2]int{1, 1})
}
