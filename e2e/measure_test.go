//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"nightshift/internal/snapshot"
	"nightshift/internal/store"
	"nightshift/internal/testkit/gittest"
)

// side is one of the things that a benchmark compares. It returns one reading.
type side func() float64

// medians takes the sides in turn, so that all meet the same load. The first round
// only warms caches.
func medians(b *testing.B, sides ...side) []float64 {
	b.Helper()
	for _, measure := range sides {
		measure()
	}
	readings := make([][]float64, len(sides))
	for b.Loop() {
		for i, measure := range sides {
			readings[i] = append(readings[i], measure())
		}
	}
	b.ReportMetric(0, "ns/op") // that of a whole round says nothing
	middle := make([]float64, len(sides))
	for i := range sides {
		middle[i] = median(readings[i])
	}
	return middle
}

func median[T int | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// milliseconds runs the command, which must succeed and print all that is wanted.
func (c *command) milliseconds(wanted ...string) float64 {
	c.w.Helper()
	c.w.contains(strings.Join(c.Args, " "), c.succeed(), wanted...)
	return float64(c.took) / float64(time.Millisecond)
}

func sourcePath(n int) string { return fmt.Sprintf("area%d/part%d/file%d.go", n/500, n/20, n) }

// source is a file of 120 lines and 2 KB, in which each revision changes one line.
func source(n, revision int) string {
	var code strings.Builder
	fmt.Fprintf(&code, "package part%d\n\nconst revision%d = %d\n\n", n/20, n, revision)
	for i := range 29 {
		fmt.Fprintf(&code, "func Scale%dBy%d(value, offset int) (scaled int) {\n\treturn value*%d + offset\n}\n\n", n, i, i)
	}
	return code.String()
}

// coveredProject schedules a repository of so many files, all of which code_review
// has read. It lays the baselines down itself, since reading takes a turn for every
// thirty files, and has nightshift confirm them.
func (w *world) coveredProject(files int) {
	w.Helper()
	sources := map[string]string{}
	for n := range files {
		sources[sourcePath(n)] = source(n, 0)
	}
	w.project = gittest.Init(w, sources)
	w.schedule("--no-schedule")
	w.nightshift("review", "--task", "dead_links").succeed()
	snap := get(snapshot.NewStore(w.TempDir()).Take(w.Context(), w.project, "benchmark"))(w)
	w.inStore(func(tx *store.Tx) {
		pair := store.Pair{ProjectID: w.storedProject(tx).ID, Task: "code_review"}
		for _, file := range snap.Files {
			w.must(tx.SetBaseline(w.Context(), pair, store.Baseline{Path: file.Path, Hash: file.Hash.String()}, sources[file.Path]))
		}
	})
	w.contains("a review of the covered project", w.nightshift("review").succeed(), "unchanged")
	gittest.Git(w, w.project, "update-index", "--refresh")
}

// tenEdits returns a function that changes ten files, spread over the project.
func (w *world) tenEdits(files int) func() {
	revision := 0
	return func() {
		revision++
		for n := 0; n < files; n += files / 10 {
			gittest.Write(w, w.project, map[string]string{sourcePath(n): source(n, revision)})
		}
	}
}

func (w *world) storedProject(tx *store.Tx) store.Project {
	return get(tx.Projects(w.Context()))(w)[0]
}

// addHistory stores finished jobs of one turn each, at even steps up to now, and a
// call of the timer for each hour of that time. None counts toward the run caps.
func (w *world) addHistory(jobs int, over time.Duration) {
	ctx, start := w.Context(), time.Now().Add(-over)
	w.inStore(func(tx *store.Tx) {
		spec := store.JobSpec{Kind: "review", Args: []byte(`{"task":"code_review"}`), Project: w.storedProject(tx), Title: "code_review"}
		for n := range jobs {
			at := start.Add(over / time.Duration(jobs) * time.Duration(n))
			job := get(tx.AddJob(ctx, spec, at))(w)
			get(tx.Charge(ctx, store.Turn{JobID: job.ID, Agent: w.agent, Subject: "reads 1 file (1 KB): " + shopFile, ChargedAt: at}))(w)
			w.must(tx.Release(ctx, job, store.Outcome{State: store.Done, Reason: "1 file read, nothing found"}, at))
		}
		for hour := range over / time.Hour {
			w.must(tx.AddTick(ctx, store.Tick{At: start.Add(hour * time.Hour)}))
		}
	})
}

// within is the same world, failing a sub-benchmark in place of its parent.
func (w *world) within(b *testing.B) *world {
	b.Helper()
	inner := *w
	inner.TB = b
	return &inner
}
