package app

import (
	"context"
	"path/filepath"
	"time"

	"nightshift/internal/check"
	"nightshift/internal/report"
)

// CheckRequest asks for a project's check to be run with no agent.
type CheckRequest struct {
	Dir string
	// Head leaves out uncommitted edits, as a job does.
	Head bool
	// Rounds is zero for no end. Interval is the pause between two.
	Rounds   int
	Interval time.Duration
	// Quick is as in [check.Options]. KeepGoing goes on after a step or a round fails.
	Quick, KeepGoing bool
}

// Check runs the check as a job would: in the sandbox, on a copy. It reports each
// round, and whether all passed.
func (a *App) Check(ctx context.Context, req CheckRequest, show func(report.Round)) (passed bool, err error) {
	p, _, err := a.locate(ctx, req.Dir)
	if err != nil {
		return false, err
	}
	site, err := a.Todo.Open(ctx, p.Project)
	if err != nil {
		return false, err
	}
	if len(site.Plan.Steps) == 0 {
		return false, Invalid("%s has no check that nightshift can find; put its test command in .nightshift/check", p.Path)
	}
	if err := a.Todo.Sandbox.Ready(ctx); err != nil {
		return false, err
	}
	defer a.Todo.Release(a.processHolder())
	state := site.Mirror.WorkingState
	if req.Head {
		state = site.Mirror.Head
	}
	passed = true
	for n := 1; ; n++ {
		round := report.Round{Number: n, Of: req.Rounds, Check: site.Plan.Describe(), Source: site.Plan.Source}
		round.Log = filepath.Join(a.Todo.LogDir("check"), a.Clock.Now().Format("20060102-150405.000")+".log")
		commit, err := state(ctx)
		if err != nil {
			return false, err
		}
		options := check.Options{Log: round.Log, Quick: req.Quick, KeepGoing: req.KeepGoing}
		if round.Result, err = site.RunCheck(ctx, a.processHolder(), commit, options); err != nil {
			return false, err
		}
		if !round.Passed {
			passed, round.Why = false, site.Explain(round.Result)
		}
		show(round)
		if n == req.Rounds || !passed && !req.KeepGoing {
			return passed, nil
		}
		select {
		case <-a.Clock.After(req.Interval):
		case <-ctx.Done():
			return passed, ctx.Err()
		}
	}
}
