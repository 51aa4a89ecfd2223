//go:build unix

package review

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/snapshot"
	"nightshift/internal/store"
	"nightshift/internal/testkit/gittest"
	"nightshift/internal/testkit/storetest"
)

// desk is one pair with its project, below the level of jobs.
type desk struct {
	testing.TB
	db        *store.Store
	snapshots *snapshot.Store
	project   store.Project
	pair      store.Pair
}

func newDesk(tb testing.TB, db *store.Store, content map[string]string) *desk {
	tb.Helper()
	d := &desk{TB: tb, db: db, snapshots: snapshot.NewStore(tb.TempDir())}
	var err error
	d.project, err = db.SaveProject(tb.Context(), store.Project{Path: gittest.Plain(tb, content), Name: "shop"})
	d.must(err)
	d.pair = store.Pair{ProjectID: d.project.ID, Task: "code_review"}
	return d
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// backlog is what a process that starts now would find.
func (d *desk) backlog() *backlog {
	d.must(d.snapshots.Release("desk"))
	snap, err := d.snapshots.Take(d.Context(), d.project.Path, "desk")
	d.must(err)
	p, err := loadProgress(d.Context(), d.db.Queries, d.pair)
	d.must(err)
	return p.uncovered(snap, Task{Name: d.pair.Task}, nil)
}

func (d *desk) record(b *backlog, s slice) {
	b.advance(s)
	d.must(d.db.InTx(d.Context(), func(tx *store.Tx) error { return b.save(d.Context(), tx, s) }))
}

func (d *desk) next(b *backlog) slice {
	s, err := b.next(d.Context(), d.db.Queries, 2<<10)
	d.must(err)
	return s
}

func variables(name string, lines int) string {
	var out strings.Builder
	for i := range lines {
		fmt.Fprintf(&out, "var %s%d = %d\n", name, i, i)
	}
	return out.String()
}

func manyFiles(count, lines int) map[string]string {
	content := map[string]string{}
	for n := range count {
		content[fmt.Sprintf("part%d/file%d.go", n/20, n)] = variables(fmt.Sprint("v", n, "_"), lines)
	}
	return content
}

func TestALookThatWasCutShortIsFinishedAndUndoesNoReading(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		const files = lookBatchFiles + 10
		d := newDesk(t, db, manyFiles(files, 1))
		interrupted, late := d.backlog(), d.backlog()
		interrupted.unseen = interrupted.unseen[:3]
		d.must(interrupted.look(t.Context(), db))
		if got := len(d.backlog().unseen); got != files-3 {
			t.Errorf("%d files are left to look at, want %d", got, files-3)
		}

		job := d.backlog()
		read := d.next(job)
		d.record(job, read)
		d.must(late.look(t.Context(), db))
		if b := d.backlog(); len(b.unseen) != 0 || b.tally().Changed != 0 || b.tally().Unread != files-len(read) {
			t.Errorf("after %d files were read, %d are unseen and the coverage is %+v", len(read), len(b.unseen), b.tally())
		}
	})
}

func TestALookIsStoredInBoundedBatches(t *testing.T) {
	large := snapshot.File{Size: lookBatchBytes / 2}
	for want, files := range map[int][]snapshot.File{
		1: {{}}, 2: {large, large, large}, lookBatchFiles: make([]snapshot.File, 2*lookBatchFiles),
	} {
		if got := batchLength(files); got != want {
			t.Errorf("a batch has %d of %d files, want %d", got, len(files), want)
		}
	}
}

// After a crash a job loads its backlog again, and replays the slices in its journal.
func TestAReplayedJournalLeadsToTheSameSlices(t *testing.T) {
	a, z := variables("a", 150), variables("z", 400)
	d := newDesk(t, storetest.Database{Home: t.TempDir()}.Open(t), map[string]string{"a.go": a, "m.go": a + z, "z.go": z})
	first := d.backlog()
	d.record(first, nil)
	d.must(first.look(t.Context(), d.db))
	gittest.Write(t, d.project.Path, map[string]string{"m.go": a + z + "var m = 1\n", "z.go": z + variables("more", 150)})

	var journal []slice
	for live := d.backlog(); len(live.pending) > 0; {
		resumed := d.backlog()
		for _, s := range journal {
			resumed.advance(s)
		}
		want, got := d.next(live), d.next(resumed)
		encoded, err := json.Marshal(got)
		d.must(err)
		var stored slice
		d.must(json.Unmarshal(encoded, &stored))
		if diff := cmp.Diff(want, stored, cmp.AllowUnexported(piece{})); diff != "" {
			t.Fatalf("slice %d (-live +resumed):\n%s", len(journal)+1, diff)
		}
		d.record(live, want)
		journal = append(journal, stored)
	}
	if first, _ := journal[0].find("z.go"); !first.Unread || !first.Cut || len(d.backlog().pending) > 0 {
		t.Errorf("z.go began as %+v, and %v is left", first, pendingPaths(d.backlog().pending))
	}
}

// BenchmarkFirstLook stores 10,000 files of 2 KB for one task.
func BenchmarkFirstLook(b *testing.B) {
	d := newDesk(b, storetest.Database{Home: b.TempDir()}.Open(b), manyFiles(10_000, 100))
	for b.Loop() {
		b.StopTimer()
		d.must(d.db.InTx(b.Context(), func(tx *store.Tx) error { return tx.DropBaselines(b.Context(), d.pair) }))
		first := d.backlog()
		b.StartTimer()
		d.must(first.look(b.Context(), d.db))
	}
}

func BenchmarkUncovered(b *testing.B) {
	d := newDesk(b, storetest.Database{Home: b.TempDir()}.Open(b), manyFiles(10_000, 1))
	first := d.backlog()
	d.must(d.db.InTx(b.Context(), func(tx *store.Tx) error {
		for _, file := range first.pending {
			d.must(first.moveBaseline(b.Context(), tx, piece{Path: file.Path}))
		}
		return nil
	}))
	for b.Loop() {
		p, err := loadProgress(b.Context(), d.db.Queries, d.pair)
		d.must(err)
		p.uncovered(first.snap, Task{Name: d.pair.Task}, nil)
	}
}
