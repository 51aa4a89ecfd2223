//go:build linux && slow

package e2e

import "testing"

func TestTodoStartTailAndStop(t *testing.T) {
	eachAgent(t, func(w *world) {
		start, _ := w.midTask("start")
		start.succeed()
		early, tail := w.nightshift("todo", "tail").start(), w.nightshift("todo", "tail").start()
		early.awaitOutput("STARTED")
		early.interrupt().succeed() // which must leave the list alone
		second := w.todoRun()
		second.expect(8)
		w.contains("a second run", second.output(), "already running")
		tail.awaitOutput("STARTED")

		w.contains("stop", w.nightshift("todo", "stop").succeed(), "has stopped")
		w.contains("tail", tail.succeed(), "STOPPED")
		w.resumeAfterCut()
	})
}

func TestTodoCtrlC(t *testing.T) {
	eachAgent(t, func(w *world) {
		run, _ := w.midTask("run")
		run.interrupt().expect(1)
		w.contains("the run", run.output(), "nightshift todo resume")
		w.resumeAfterCut()
	})
}

func TestTodoStatusEndsTheOrphan(t *testing.T) {
	eachAgent(t, func(w *world) {
		run, _ := w.midTask("run")
		run.kill()
		if len(w.processes()) == 0 {
			w.Fatal("the agent died with nightshift")
		}
		w.contains("status", w.nightshift("todo", "status").succeed(), "not running", "its edits are in", "nightshift todo resume")
		w.resumeAfterCut()
	})
}

func TestTodoKeepsTheTurnThatAnOrphanFinished(t *testing.T) {
	eachAgent(t, func(w *world) {
		run, release := w.midTask("run")
		run.kill()
		release()
		w.await("the orphan's answer", func() bool { return len(w.finishedTurns()) == 1 })
		w.nightshift("todo", "status").succeed()
		w.leaveNoProcess()
		w.nightshift("todo", "resume").succeed()
		w.coffeeLanded(2)
	})
}
