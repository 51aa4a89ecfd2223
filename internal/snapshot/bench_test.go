package snapshot

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nightshift/internal/testkit/gittest"
)

// sourceFile is one of a repository with twenty 2 kB files to a folder.
func sourceFile(n, version int) map[string]string {
	path := fmt.Sprintf("src/module%03d/package%02d/file%06d.go", n/400, n/20%20, n)
	return map[string]string{path: fmt.Sprintf("package p // %d %d\n", n, version) + strings.Repeat("var filler = 123456\n", 100)}
}

func largeRepository(b *testing.B, files int) string {
	b.Helper()
	dir := gittest.Init(b, nil)
	for n := range files {
		gittest.Write(b, dir, sourceFile(n, 0))
	}
	gittest.Commit(b, dir, "Start")
	return dir
}

// race times our work and a yardstick in turns, and reports the medians.
type race struct{ ours, theirs []time.Duration }

func (r *race) run(ours, theirs func()) {
	start := time.Now()
	ours()
	middle := time.Now()
	theirs()
	r.ours, r.theirs = append(r.ours, middle.Sub(start)), append(r.theirs, time.Since(middle))
}

func (r *race) report(b *testing.B, yardstick string) {
	b.Helper()
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2])
	}
	b.ReportMetric(median(r.ours), "ns/op")
	b.ReportMetric(median(r.theirs), "ns/"+yardstick)
	b.ReportMetric(median(r.ours)/median(r.theirs), "x-"+yardstick)
}

// BenchmarkRepeatTake takes and releases a snapshot after ten files have changed.
func BenchmarkRepeatTake(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			project, store := largeRepository(b, files), NewStore(b.TempDir())
			takeOnce(b, store, project)
			var r race
			for version := 1; b.Loop(); version++ {
				for n := range 10 {
					gittest.Write(b, project, sourceFile(n*files/10, version))
				}
				r.run(func() { takeOnce(b, store, project) }, func() { gittest.Git(b, project, "status") })
			}
			r.report(b, "git-status")
		})
	}
}

func BenchmarkFirstTake(b *testing.B) {
	project := largeRepository(b, 10_000)
	var r race
	for b.Loop() {
		dir := b.TempDir()
		r.run(func() { takeOnce(b, NewStore(filepath.Join(dir, "store")), project) }, func() {
			if err := exec.CommandContext(b.Context(), "cp", "-R", filepath.Join(project, "src"), dir).Run(); err != nil {
				b.Fatal(err)
			}
		})
	}
	r.report(b, "cp")
}

func BenchmarkSince(b *testing.B) {
	project := largeRepository(b, 10_000)
	gittest.Write(b, project, sourceFile(0, 1))
	snap := takeOnce(b, NewStore(b.TempDir()), project)
	for b.Loop() {
		if changes, err := snap.Since(b.Context(), "HEAD"); err != nil || len(changes) != 1 {
			b.Fatal(len(changes), err)
		}
	}
}

func BenchmarkIdleSweep(b *testing.B) {
	store := NewStore(b.TempDir())
	for range 10 {
		takeOnce(b, store, gittest.Plain(b, sourceFile(0, 0)))
	}
	for b.Loop() {
		if err := store.Sweep(func(string) bool { return true }); err != nil {
			b.Fatal(err)
		}
	}
}
