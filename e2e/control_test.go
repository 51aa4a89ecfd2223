//go:build linux

package e2e

import (
	"os"
	"slices"
	"testing"
	"time"

	"nightshift/internal/report"
	"nightshift/internal/testkit/scriptedmodel"
)

func TestCtrlCCancelsAReview(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.openShop()
		review, _ := w.midTurn("review")
		w.contains("the review", review.interrupt().expect(1), "incomplete")
		w.leaveNoProcess()
		w.equal("jobs", w.outcomes(), []string{"cancelled: attempt 1, turns 1"})
	})
}

func TestCtrlCLeavesARunForTheNext(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.openShop()
		run, release := w.midTurn("run", "--stream")
		run.interrupt().expect(1)
		w.leaveNoProcess()
		release()
		w.nightshift("run").succeed()
		w.finished(doneAtOnce)
		w.charged(1, 1)
	})
}

func TestCancelThenRetryInTheBackground(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.openShop()
		run, _ := w.midTurn("run", "--stream")
		w.contains("cancel", w.nightshift("cancel", "j1").succeed(), "cancelled")
		w.contains("the run", run.succeed(), "cancelled")
		w.leaveNoProcess()

		// The model is held, so retry can only return if the work is elsewhere.
		hold := make(chan struct{})
		w.model.SetScript(shopScript("MED", hold))
		w.contains("retry", w.nightshift("retry", "j1").succeed(), "nightshift logs j2")
		follow := w.nightshift("logs", "j2", "--follow").start()
		w.model.Await(w, func(request) bool { return len(w.model.Requests()) == 4 })
		close(hold)
		w.contains("logs --follow", follow.succeed(), readingShop, shopFlaw, "1 finding")
		w.await("the worker to end", func() bool { return len(w.processes()) == 0 })
		w.finished("cancelled: attempt 1, turns 1", "done: attempt 2, turns 1")
		w.charged(1, 2)
	})
}

func TestWatchJoinsMidway(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.openShop()
		run, release := w.midTurn("run", "--stream")
		early, watch := w.nightshift("watch").start(), w.nightshift("watch").start()
		early.awaitOutput(readingShop)
		early.interrupt().succeed() // which must leave the job alone
		watch.awaitOutput(readingShop)
		release()
		run.succeed()
		watch.awaitOutput("1 finding")
		watch.interrupt().succeed()
		w.finished(doneAtOnce)
	})
}

func TestTwoRunsAtOnce(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.openShop()
		hold := make(chan struct{})
		w.model.SetScript(shopScript("MED", hold))
		runs := []*command{w.nightshift("run").start(), w.nightshift("run").start()}
		w.await("one run to give way", func() bool {
			return slices.ContainsFunc(runs, func(c *command) bool { return c.output() != "" })
		})
		close(hold)
		w.contains("the runs", runs[0].succeed()+runs[1].succeed(), "another run is in progress", "1 finding")
		w.finished(doneAtOnce)
		w.charged(1, 1)
		w.equal("model requests", len(w.model.Requests()), 2)
	})
}

func TestStdinThatNeverCloses(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.openShop()
		review := w.nightshift("review")
		review.Stdin, _ = w.pipe()
		w.contains("the review", review.succeed(), shopFlaw)
		w.finished(doneAtOnce)
	})
}

func TestOutputThatNobodyReads(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.openShop()
		reader, writer := w.pipe()
		review := w.nightshift("review")
		review.Stdout, review.Stderr = writer, writer
		review.start()
		get(reader.Read(make([]byte, 1)))(w) // as `2>&1 | head -c 1` would
		w.must(reader.Close())
		if review.exit() < 0 {
			w.Errorf("the review ended with %v", review.ProcessState)
		}
		w.finished(doneAtOnce)
	})
}

func (w *world) pipe() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	w.must(err)
	w.Cleanup(func() {
		reader.Close()
		writer.Close()
	})
	return reader, writer
}

func TestClaudeOutOfQuotaMovesTheJobToCodex(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.openShop("--agent", "codex")
	quota := &scriptedmodel.Quota{FiveHourPercent: 100, FiveHourReset: time.Now().Add(time.Hour), WeekReset: time.Now().Add(72 * time.Hour)}
	spent := scriptedmodel.Rule{API: scriptedmodel.Anthropic, Steps: []step{{Fault: scriptedmodel.LimitReached, Quota: quota}}}
	w.model.SetScript(append(scriptedmodel.Script{spent}, shopScript("MED", nil)...))

	w.nightshift("run").succeed()
	w.finished("done: attempt 1, turns 2")
	w.charged(1, 2)
	w.equal("the agent that answered", decode[report.Job](w, "show", "j1").Agent, "codex")

	// Claude is left alone until its limit resets.
	asked := len(w.model.Requests())
	w.nightshift("review", "--fresh").succeed()
	for _, req := range w.model.Requests()[asked:] {
		w.equal("the API of a later request", req.API, scriptedmodel.OpenAI)
	}
}
