//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nightshift/internal/report"
	"nightshift/internal/testkit/clitest"
)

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
	clitest.Equal(n.t, r.Stdout+r.Stderr, "nothing to do — "+reason+"\n")
	n.prompted(before)
}

func (n *night) prompted(times int) {
	n.t.Helper()
	if got := len(n.Claude.Prompts()); got != times {
		n.t.Fatalf("claude got %d prompts, want %d", got, times)
	}
}

// history wants all jobs, each as its project, its state and any cause.
func (n *night) history(want ...string) {
	n.t.Helper()
	var got []string
	for _, job := range n.Jobs() {
		got = append(got, strings.TrimSpace(fmt.Sprint(job.Project, " ", job.State, " ", job.Cause)))
	}
	clitest.Equal(n.t, got, want)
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
