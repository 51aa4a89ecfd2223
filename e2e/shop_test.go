//go:build linux

package e2e

import (
	"fmt"
	"strings"

	"nightshift/internal/finding"
	"nightshift/internal/report"
	"nightshift/internal/store"
	"nightshift/internal/testkit/gittest"
	"nightshift/internal/testkit/scriptedmodel"
)

// The shop is the smallest project with something to find.
const (
	shopFile = "cart.go"
	shopCode = "package shop\n\nfunc Average(total, items int) int {\n\treturn total / items\n}\n"
	shopFlaw = "Average divides by zero for an empty cart"

	// readingShop is how a stream shows that the agent reads the file.
	readingShop = "read " + shopFile
)

type (
	step    = scriptedmodel.Step
	request = scriptedmodel.Request
	object  = map[string]any
)

// openShop makes the shop the scheduled project.
func (w *world) openShop(initFlags ...string) {
	w.Helper()
	w.project = gittest.Init(w, map[string]string{shopFile: shopCode})
	w.schedule(append(initFlags, "--no-schedule")...)
	w.model.SetScript(shopScript("MED", nil))
}

// shopScript reads the code and then, once hold is closed or if it is nil, reports
// the flaw. A resumed conversation reads nothing again.
func shopScript(severity string, hold <-chan struct{}) scriptedmodel.Script {
	found := answer(claim(severity, shopFile, 4, shopFlaw))
	found.Hold = hold
	return scriptedmodel.Script{
		secondOpinion,
		{Contains: reviewPrompt, Steps: []step{{Read: shopFile}, found}},
		{Reply: func(req request) step {
			if strings.Contains(req.Body, refutePrompt) {
				return secondOpinion.Steps[0]
			}
			return found
		}},
	}
}

// The openings of the two kinds of prompt.
const (
	reviewPrompt = "You are reviewing the project"
	refutePrompt = "You are giving a second opinion"
)

// secondOpinion upholds the first finding.
var secondOpinion = scriptedmodel.Rule{Contains: refutePrompt, Steps: []step{{Structured: object{
	"verdicts": []object{{"id": "f1", "outcome": "upheld", "reason": "Nothing guards it."}},
}}}}

func answer(claims ...object) step {
	return step{Structured: object{"findings": append([]object{}, claims...), "resolved": []string{}, "blocked": ""}}
}

func claim(severity, file string, line int, summary string) object {
	return object{"severity": severity, "file": file, "line": line, "summary": summary, "detail": "", "fix": "", "known_id": ""}
}

// midTurn starts a command that streams, and returns once the agent has read the
// shop and waits for the model. The model answers after release.
func (w *world) midTurn(args ...string) (c *command, release func()) {
	w.Helper()
	hold := make(chan struct{})
	w.model.SetScript(shopScript("MED", hold))
	c = w.nightshift(args...).start()
	w.model.Await(w, func(req request) bool { return req.Round == 1 })
	c.awaitOutput(readingShop)
	return c, func() { close(hold) }
}

// outcomes lists each job as its state, its attempt and its turns, oldest first.
func (w *world) outcomes() (list []string) {
	w.Helper()
	for _, job := range decode[[]report.Job](w, "jobs") {
		list = append([]string{fmt.Sprintf("%s: attempt %d, turns %d", job.State, job.Attempt, job.Turns)}, list...)
	}
	return list
}

// finished checks what every fault must end in: no process, these jobs, and the
// shop's one finding. Processes come first, since any command would clear them up.
func (w *world) finished(outcomes ...string) {
	w.Helper()
	w.leaveNoProcess()
	w.equal("jobs", w.outcomes(), outcomes)
	var found []string
	for _, f := range decode[[]finding.Record](w, "findings") {
		found = append(found, fmt.Sprintf("%s %s:%d %s, verified: %t", f.ID, f.File, f.Line, f.Summary, f.Verified))
	}
	w.equal("findings", found, []string{"f1 " + shopFile + ":4 " + shopFlaw + ", verified: true"})
	if w.Failed() {
		w.Log(w.nightshift("jobs").succeed())
	}
}

// inStore reaches past the commands: to read without clearing up, or to lay down a past.
func (w *world) inStore(use func(*store.Tx)) {
	w.Helper()
	db := get(store.Open(w.Context(), w.home, ""))(w)
	defer db.Close()
	w.must(db.InTx(w.Context(), func(tx *store.Tx) error {
		use(tx)
		return nil
	}))
}

// charged checks the whole ledger.
func (w *world) charged(runs, turns int) {
	w.Helper()
	w.inStore(func(tx *store.Tx) {
		spent := get(tx.Spent(w.Context(), "", store.Always()))(w)
		w.equal("runs charged", spent.Runs, runs)
		w.equal("turns charged", spent.Turns, turns)
	})
}
