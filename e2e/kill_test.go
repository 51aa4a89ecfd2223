//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"nightshift/internal/store"
)

var kills = flag.Int("kills", 3, "at how many moments to kill a list, and a run of each agent")

const doneAtOnce = "done: attempt 1, turns 1"

func TestNextRunAdoptsTheAgent(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.adopt("run", "--stream")
		w.charged(1, 1)
	})
}

func TestSameReviewAdoptsTheAgent(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.contains("the review", w.adopt("review"), shopFlaw)
		w.charged(0, 1)
	})
}

// adopt kills a command mid-turn, and returns what it prints when it is run again.
func (w *world) adopt(args ...string) string {
	w.openShop()
	first, release := w.midTurn(args...)
	first.kill()

	second := w.nightshift(args...).start()
	second.awaitOutput(readingShop)
	release()
	printed := second.succeed()
	w.finished(doneAtOnce)
	w.equal("model requests, one to read and one to answer", len(w.model.Requests()), 2)
	return printed
}

func TestStatusEndsTheOrphanAndRunResumes(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.orphanAndClearUp()
		w.nightshift("run").succeed()
		w.finished(doneAtOnce)
		w.charged(1, 1)
		requests := w.model.Requests()
		w.equal("model requests, of which none reads again", len(requests), 3)
		w.contains("the resumed conversation", requests[len(requests)-1].Body, reviewPrompt, "You were cut off")
	})
}

func TestLostConversationStartsAgain(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.orphanAndClearUp()
		w.must(filepath.WalkDir(w.person.Home, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".jsonl") { // both agents keep conversations in such files
				return os.Remove(path)
			}
			return err
		}))
		run := w.nightshift("run")
		run.succeed()
		w.contains("the run", run.output(), "no longer has the conversation")
		w.finished(doneAtOnce)
		w.charged(1, 1)
	})
}

func (w *world) orphanAndClearUp() {
	w.openShop()
	run, release := w.midTurn("run", "--stream")
	run.kill()
	if len(w.processes()) == 0 {
		w.Fatal("the agent died with nightshift")
	}
	w.contains("status", w.nightshift("status").succeed(), "interrupted")
	w.leaveNoProcess()
	release()
}

func TestKilledAgentGetsOneMoreAttempt(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.openShop()
		run, _ := w.midTurn("run", "--stream")
		w.model.SetScript(shopScript("MED", nil))
		for pid := range w.processes() {
			if pid != run.Process.Pid {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have gone with its parent
			}
		}
		w.contains("the run", run.succeed(), "ended without a result")
		w.finished("failed: attempt 1, turns 1", "done: attempt 2, turns 1")
		w.charged(2, 2)
	})
}

// moment is a point in a run: a delay after its start, or after a model request.
type moment struct {
	requests int
	delay    time.Duration
	// status is true if a command that only reads comes before the next run.
	status bool
}

// drawDelay favours short ones, since steps crowd together after each event.
func drawDelay(random *rand.Rand, longest time.Duration) time.Duration {
	const shortest = 2 * time.Millisecond
	return time.Duration(float64(shortest) * math.Pow(float64(longest/shortest), random.Float64())).Round(100 * time.Microsecond)
}

func drawMoment(n int) moment {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	return moment{
		requests: max(n%5-1, 0), // the run makes three: to read, to answer and to refute
		delay:    drawDelay(random, 600*time.Millisecond),
		status:   random.IntN(2) == 0,
	}
}

func TestKillAtAnyMoment(t *testing.T) {
	t.Parallel()
	for n := range *kills * len(agents) {
		agent, at := agents[n%len(agents)], drawMoment(n)
		t.Run(fmt.Sprint(agent, "-", n), func(t *testing.T) {
			t.Parallel()
			newWorld(t, agent).killAt(at)
		})
	}
}

func (w *world) killAt(at moment) {
	w.openShop()
	w.model.SetScript(shopScript("HIGH", nil))
	run := w.nightshift("run").start()
	if at.requests > 0 {
		w.model.Await(w, func(request) bool { return len(w.model.Requests()) >= at.requests })
	}
	<-time.After(at.delay) // the delay is the test's input: any outcome of the race must hold
	run.kill()
	w.inStore(func(tx *store.Tx) {
		spent := get(tx.Spent(w.Context(), "", store.Always()))(w)
		w.Logf("%+v: %v, with %d jobs unfinished and %d turns charged", at, run.ProcessState, len(get(tx.UnfinishedJobs(w.Context()))(w)), spent.Turns)
	})

	if at.status {
		w.nightshift("status").succeed()
		w.leaveNoProcess()
	}
	w.nightshift("run").succeed()
	w.finished("done: attempt 1, turns 2")
	w.charged(1, 2)
	w.contains("the finding", w.nightshift("show", "f1").succeed(), "Nothing guards it.")
}
