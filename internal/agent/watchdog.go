package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
)

// longestNap bounds a watchdog's timer. Timers stand still while the machine
// sleeps, and the deadline does not.
const longestNap = time.Minute

// watchdog ends a turn that passes its limits.
type watchdog struct {
	clock  clockwork.Clock
	limits Limits
	busy   func() bool
	end    context.CancelCauseFunc

	mu      sync.Mutex
	heard   time.Time // the last sign of life
	timer   clockwork.Timer
	stopped bool
}

// feed notes a sign of life.
func (w *watchdog) feed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard = w.clock.Now()
}

// check ends the turn, or arranges to look again when a limit could have passed.
func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped || w.limits == (Limits{}) {
		return
	}
	now, nap := w.clock.Now(), longestNap
	if !w.limits.Deadline.IsZero() {
		left := w.limits.Deadline.Round(0).Sub(now)
		if left <= 0 {
			w.end(&Failure{Kind: TimedOut, Message: "the agent did not finish its turn in the time allowed"})
			return
		}
		nap = min(nap, left)
	}
	if w.limits.Stall > 0 {
		if now.Sub(w.heard) >= w.limits.Stall {
			if !w.busy() {
				w.end(&Failure{Kind: Stalled, Message: fmt.Sprintf("the agent was silent for %v, and was running no command", w.limits.Stall)})
				return
			}
			w.heard = now
		}
		nap = min(nap, w.limits.Stall-now.Sub(w.heard))
	}
	w.timer = w.clock.AfterFunc(nap, w.check)
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	if w.timer != nil {
		w.timer.Stop()
	}
}
