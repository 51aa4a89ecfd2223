//go:build unix

package cli_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nightshift/internal/report"
	"nightshift/internal/testkit/clitest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const cart = "package shop\n\nfunc Total(prices []int) int {\n\treturn prices[0]\n}\n"

// night is a world with scheduled projects.
type night struct {
	*clitest.World
	t     *testing.T
	edits int
}

func newWorld(t *testing.T) *night {
	t.Helper()
	t.Parallel()
	return &night{World: clitest.New(t), t: t}
}

// newNight has the project shop with the one task code_review, and more settings.
func newNight(t *testing.T, settings string) *night {
	t.Helper()
	n := newWorld(t)
	n.add("shop")
	n.Config("projects: [{path: ~/shop, tasks: [code_review]}]\n" + settings)
	return n
}

// add makes projects that one turn covers.
func (n *night) add(names ...string) {
	for _, name := range names {
		n.Write(name+"/cart.go", cart)
	}
}

// addLarge makes projects that take many turns, with review.slice_kb at 8.
func (n *night) addLarge(names ...string) {
	for _, name := range names {
		for i := range 20 {
			n.Write(fmt.Sprintf("%s/part%02d.go", name, i), strings.Repeat(fmt.Sprintf("// Part %d of %s goes on.\n", i, name), 250))
		}
	}
}

// edit changes code that has been reviewed.
func (n *night) edit(project string) {
	n.edits++
	n.Write(project+"/cart.go", fmt.Sprintf("%s\nconst edits = %d\n", cart, n.edits))
}

// hours plays the timer: a run now, and one in each of the next hours.
func (n *night) hours(count int) {
	for i := range count {
		if i > 0 {
			n.Clock.Advance(time.Hour)
		}
		n.Run("run")
	}
}

// refused wants a run to start nothing, and to say exactly why.
func (n *night) refused(reason string, flags ...string) {
	n.t.Helper()
	before := len(n.Claude.Prompts())
	r := n.Run(append([]string{"run"}, flags...)...).Want(0)
	equal(n.t, r.Stdout+r.Stderr, "nothing to do — "+reason+"\n")
	n.prompted(before)
}

func (n *night) prompted(times int) {
	n.t.Helper()
	if got := len(n.Claude.Prompts()); got != times {
		n.t.Fatalf("claude got %d prompts, want %d", got, times)
	}
}

// jobs are oldest first.
func (n *night) jobs() (jobs []report.Job) {
	n.t.Helper()
	for _, job := range clitest.JSON[[]report.Job](n.Run("jobs", "--json").Want(0)) {
		jobs = append([]report.Job{job}, jobs...)
	}
	return jobs
}

// history wants all jobs, each as its project, its state and any cause.
func (n *night) history(want ...string) {
	n.t.Helper()
	var got []string
	for _, job := range n.jobs() {
		got = append(got, strings.TrimSpace(fmt.Sprint(job.Project, " ", job.State, " ", job.Cause)))
	}
	equal(n.t, got, want)
}

func (n *night) budget() report.Budget {
	n.t.Helper()
	return clitest.JSON[report.Status](n.Run("status", "--json").Want(0)).Budget
}

// hold starts a run whose agent reads a file and falls silent.
func (n *night) hold() (run *clitest.Command, release func()) {
	n.t.Helper()
	held := make(chan struct{})
	n.Claude.Next(clitest.Reply{Reads: []string{"cart.go"}, Remark: "Thinking it over.", Hold: held, Text: "No findings."})
	run = n.Start("run", "--stream")
	run.WaitFor("Thinking it over.")
	return run, func() { close(held) }
}

func (n *night) exists(path string) bool {
	_, err := os.Stat(filepath.Join(n.Home, path))
	return err == nil
}

func (n *night) ok(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *night) golden(name, got string) {
	n.t.Helper()
	path, got := filepath.Join("testdata", name), strings.ReplaceAll(got, filepath.Dir(n.Home), "")
	if *update {
		n.ok(os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	n.ok(err)
	equal(n.t, got, string(want))
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("want no %q in:\n%s", part, text)
		}
	}
}
