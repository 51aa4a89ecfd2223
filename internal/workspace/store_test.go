//go:build unix

package workspace

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func (f *fixture) acquire(holder string, role Role) *Tree {
	f.tb.Helper()
	tree, err := f.Acquire(f.tb.Context(), holder, role)
	must(f.tb, err)
	return tree
}

func TestAcquire(t *testing.T) {
	t.Parallel()
	f := setUp(t, files{"a": ""})
	tree := f.tree(Work, "deps")
	equal(t, "a new stamp", tree.Stamp(), "")
	must(t, tree.SetStamp("installed"))
	sh(t, tree.Root(), "echo unsaved >a")

	f = mirrorOf(t, NewStore(f.store.dir, f.store.environ), f.repo) // as after a crash
	equal(t, "the edits", f.changes(f.capture(f.acquire("job", Work)).Commit), "M a")
	if other := f.acquire("other/../job", Work); other.Root() == tree.Root() {
		t.Error("two holders share a tree")
	}
	must(t, f.store.Release("job"))
	must(t, f.store.Release("job"))
	if f.acquire("next", Verify).Root() == tree.Root() {
		t.Error("a tree changed its role")
	}
	next := f.acquire("next", Work)
	equal(t, "the free tree", next.Root(), tree.Root())
	_, err := next.Capture(t.Context(), CaptureOptions{Parent: f.head})
	fails(t, err, ErrNotReset)

	must(t, next.Reset(t.Context(), f.head, f.head, []string{"more", "deps"}))
	equal(t, "the stamp", next.Stamp(), "installed")
	must(t, next.Reset(t.Context(), f.head, f.head, nil))
	equal(t, "the stamp of what is gone", next.Stamp(), "")
	_, err = f.Acquire(t.Context(), "", Work)
	mentions(t, err, "needs a holder")
}

func TestSweep(t *testing.T) {
	t.Parallel()
	idle := newStore(t)
	must(t, idle.Sweep(func(string) bool { return false }))
	equal(t, "an idle sweep wrote", exists(idle.dir), false)

	f := setUp(t, files{"a": ""})
	live, dead := f.tree(Work), f.acquire("dead", Verify)
	sh(t, dead.home, "mkdir -p x/y; chmod 0 x")
	for n := range maxFree + 2 {
		f.acquire(fmt.Sprint(n), Work)
	}
	for _, tree := range []*Tree{live, dead} {
		must(t, os.Chtimes(tree.home, time.Time{}, time.Now().Add(-maxIdle-time.Hour)))
	}
	must(t, f.store.Sweep(func(holder string) bool { return holder == "job" }))
	trees, _ := names(f.store.path("trees"))
	trash, _ := names(f.store.path("trash"))
	equal(t, "trees and trash", []int{len(trees), len(trash)}, []int{maxFree + 1, 0})
	equal(t, "the live and the dead", []bool{exists(live.Root()), exists(dead.home)}, []bool{true, false})
}
