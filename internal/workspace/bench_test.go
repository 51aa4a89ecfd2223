//go:build unix

package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nightshift/internal/testkit/gittest"
)

// stopwatch has the times that each named part took, round by round.
type stopwatch map[string][]time.Duration

func (s stopwatch) time(name string, part func()) {
	start := time.Now()
	part()
	s[name] = append(s[name], time.Since(start))
}

func (s stopwatch) median(name string) float64 {
	return float64(slices.Sorted(slices.Values(s[name]))[len(s[name])/2])
}

// BenchmarkTask takes tasks that edit two files and add one through reused trees,
// in turns with a `git clone --shared` of the project. It reports medians.
func BenchmarkTask(b *testing.B) {
	for _, size := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			repo := gittest.Init(b, nil)
			for n := range size {
				gittest.Write(b, repo, sourceFile(n, 0))
			}
			gittest.Commit(b, repo, "Start")
			gittest.Git(b, repo, "gc", "--quiet")
			f, clones, watch := mirrorOf(b, newStore(b), repo), b.TempDir(), stopwatch{}
			must(b, f.Land(b.Context(), "night", "", f.head))
			f.task(stopwatch{}, size, 0)
			for round := 1; b.Loop(); round++ {
				watch.time("task", func() { f.task(watch, size, round) })
				watch.time("clone", func() {
					gittest.Git(b, clones, "clone", "--quiet", "--shared", repo, filepath.Join(clones, fmt.Sprint(round)))
				})
			}
			for name := range watch {
				b.ReportMetric(watch.median(name)/1e6, "ms/"+name)
			}
			b.ReportMetric(watch.median("task"), "ns/op")
			b.ReportMetric(watch.median("task")/watch.median("clone"), "x-clone")
		})
	}
}

// sourceFile is one of a repository with twenty 2 kB files to a folder.
func sourceFile(n, round int) files {
	return files{fmt.Sprintf("src/m%03d/p%02d/f%06d.go", n/400, n/20%20, n): fmt.Sprintln(n, round) + strings.Repeat("var filler = 123456\n", 100)}
}

func (f *fixture) task(watch stopwatch, size, round int) {
	ctx, keep := f.tb.Context(), []string{"node_modules", ".venv", "target"}
	step := func(name string, do func() error) { watch.time(name, func() { must(f.tb, do()) }) }
	var (
		base         string
		work, verify *Tree
		got          Captured
	)
	step("branch", func() (err error) { base, err = f.Branch(ctx, "night"); return err })
	work, verify = f.acquire("job", Work), f.acquire("job", Verify)
	step("reset-work", func() error { return work.Reset(ctx, base, base, keep) })
	for _, n := range []int{round, size/2 + round, size + round} {
		gittest.Write(f.tb, work.Root(), sourceFile(n, round+1))
	}
	step("capture", func() (err error) {
		got, err = work.Capture(ctx, CaptureOptions{Parent: base, Message: "Task", Exclude: keep})
		return err
	})
	step("reset-verify", func() error { return verify.Reset(ctx, got.Commit, got.Commit, keep) })
	step("capture-tracked", func() error {
		_, err := verify.Capture(ctx, CaptureOptions{Parent: got.Commit, Message: "Format", TrackedOnly: true})
		return err
	})
	step("diff", func() error { _, err := f.Diff(ctx, base, got.Commit); return err })
	step("land", func() error { return f.Land(ctx, "night", base, got.Commit) })
	must(f.tb, f.store.Release("job"))
}

func BenchmarkIdleSweep(b *testing.B) {
	f := setUp(b, files{"a": ""})
	f.tree(Work)
	f.tree(Verify)
	must(b, f.store.Release("job"))
	for b.Loop() {
		must(b, f.store.Sweep(func(string) bool { return true }))
	}
}
