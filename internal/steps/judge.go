package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"nightshift/internal/browser"
	"nightshift/internal/engine"
	"nightshift/internal/workspace"
)

const (
	// maxRedos bounds how often a change is made again because its branch moved.
	maxRedos      = 3
	maxPatchBytes = 40 << 10
)

// judge takes a captured change toward its branch. Each pass is for one tip of the
// branch, since a check and a proof hold for one commit only.
func (c *convergence) judge(ctx context.Context) (string, error) {
	turn := landingTurn{site: c.Site}
	defer turn.end()
	checked, proved := "", ""
	for pass := 1; ; pass++ {
		name := func(step string) string { return fmt.Sprintf("%d/%s", pass, step) }
		tip, message, err := c.catchUp(ctx, name)
		if message != "" || err != nil {
			return message, err
		}
		if checked != c.record.Commit {
			if message, err := c.verify(ctx, name); message != "" || err != nil {
				return message, err
			}
			checked = c.record.Commit
		}
		// While this job waited for its turn, another may have landed.
		turn.begin()
		if overtaken, err := c.overtaken(ctx, name, tip); err != nil {
			return "", err
		} else if overtaken {
			continue
		}
		if proved != c.record.Commit {
			if err := c.prove(ctx, name); err != nil {
				return "", err
			}
			proved = c.record.Commit
		}
		if holds := slices.DeleteFunc(c.record.Holds(), func(hold string) bool { return c.approved[hold] }); len(holds) > 0 {
			turn.end()
			if message, err := c.seekApproval(ctx, name, holds); message != "" || err != nil {
				return message, err
			}
			continue
		}
		if err := c.land(ctx, name, tip); err != nil || c.record.Landed {
			return "", err
		}
	}
}

// catchUp puts the change on the branch's present tip. If it conflicts with what
// has landed since, it returns the prompt to make it again.
func (c *convergence) catchUp(ctx context.Context, name func(string) string) (tip, string, error) {
	type caughtUp struct {
		Tip tip `json:"tip"`
		// Commit is empty after a conflict, and Patch is then the change.
		Commit string `json:"commit,omitempty"`
		Patch  string `json:"patch,omitempty"`
	}
	up, err := engine.Step(ctx, c.job, c.step(name("tip")), func() (up caughtUp, err error) {
		if up.Tip, err = c.tip(ctx); err != nil || up.Tip.Commit == c.record.Base {
			return caughtUp{Tip: up.Tip, Commit: c.record.Commit}, err
		}
		if up.Commit, err = c.Mirror.Rebase(ctx, c.record.Commit, up.Tip.Commit); errors.Is(err, workspace.ErrConflict) {
			up.Patch, err = c.Mirror.Patch(ctx, c.record.Base, c.record.Commit, maxPatchBytes)
		}
		return up, err
	})
	if err != nil || up.Tip.Commit == c.record.Base {
		return up.Tip, "", err
	}
	if up.Commit == "" {
		if c.redos++; c.redos > maxRedos {
			return up.Tip, "", fail(CauseConflict, "the change kept conflicting with others on %s", c.Branch)
		}
	}
	c.record.Base, c.record.Commit, c.stale = up.Tip.Commit, up.Commit, true
	clear(c.failedTrees)
	if up.Commit == "" {
		return up.Tip, redoPrompt(up.Patch), c.note(ctx, name("tip"), "CONFLICT", "making it again on top of "+c.Branch)
	}
	return up.Tip, "", nil
}

// verify runs the check and the browser test, and returns the prompt for a fix if
// one is needed and allowed.
func (c *convergence) verify(ctx context.Context, name func(string) string) (string, error) {
	if len(c.Plan.Steps) > 0 {
		if message, err := c.check(ctx, name); message != "" || err != nil {
			return message, err
		}
	}
	if c.DevServer == "" {
		return "", nil
	}
	return c.testInBrowser(ctx, name)
}

func (c *convergence) check(ctx context.Context, name func(string) string) (string, error) {
	checked, err := engine.Step(ctx, c.job, c.step(name("check")), func() (Checked, error) {
		checked, err := c.checkChange(ctx, c.holder(), c.captureOptions(), c.record.Commit, c.logPath(name("check")))
		c.verified = checked.Commit
		return checked, err
	})
	if err != nil {
		return "", err
	}
	c.stale = c.stale || checked.Commit != c.record.Commit
	c.record.Commit, c.record.Check, c.record.Flaky = checked.Commit, &checked.Result, c.record.Flaky || checked.Flaky
	switch {
	case checked.Commit == c.record.Base:
		c.record.Commit = ""
		return "", fail(CauseNoChange, "the check's own rewriting undid all that the agent changed")
	case checked.Passed:
		return "", c.note(ctx, name("check"), "CODE VALIDATED", "")
	case c.record.Fixes >= c.MaxFixes:
		return "", fail(CauseCheck, "%s, after %d of %d fixes", c.Explain(checked.Result), c.record.Fixes, c.MaxFixes)
	}
	c.record.Fixes++
	if !c.stale {
		c.failedTrees[c.captured.Tree] = true
	}
	detail := fmt.Sprintf("%s; fix %d of %d", c.Explain(checked.Result), c.record.Fixes, c.MaxFixes)
	return c.fixPrompt(checked.Result), c.note(ctx, name("check"), "CHECK FAILED", detail)
}

// testInBrowser lets a change through once its fixes are spent: the check passes,
// and the record says that the browser test does not.
func (c *convergence) testInBrowser(ctx context.Context, name func(string) string) (string, error) {
	result, err := engine.Step(ctx, c.job, c.step(name("browser")), func() (browser.Result, error) {
		tree, err := c.verifyTree(ctx)
		if err != nil {
			return browser.Result{}, err
		}
		c.verified = "" // a dev server writes where it likes
		return browser.Run(ctx, c.Sandbox, c.box(tree, workspace.Verify), browser.Request{
			Binary: c.Config.Browser.Binary, Environ: c.Environ, Server: c.DevServer, Path: c.Repo.Browser.Path,
			Wait: time.Duration(c.Repo.Browser.WaitS) * time.Second, Steps: c.reply.Browser,
			Prefix: strings.TrimSuffix(c.logPath(name("browser")), ".log"), Redactor: c.Redactor,
		})
	})
	if err != nil {
		return "", err
	}
	c.record.Browser = &result
	if result.Passed {
		return "", c.note(ctx, name("browser"), "BROWSER PASSED", "")
	}
	problems := strings.Join(result.Problems, "; ")
	attempt := fmt.Sprint(c.captured.Tree, c.reply.Browser)
	if c.record.BrowserFixes >= c.MaxBrowserFixes || c.failedTrees[attempt] {
		return "", c.note(ctx, name("browser"), "BROWSER FAILED", problems)
	}
	c.record.BrowserFixes++
	c.failedTrees[attempt] = true
	detail := fmt.Sprintf("%s; fix %d of %d", problems, c.record.BrowserFixes, c.MaxBrowserFixes)
	return browserPrompt(result), c.note(ctx, name("browser"), "BROWSER FAILED", detail)
}

// verifyTree is the verify tree at the change's commit.
func (c *convergence) verifyTree(ctx context.Context) (*workspace.Tree, error) {
	tree, err := c.Mirror.Acquire(ctx, verifyHolder(c.holder()), workspace.Verify)
	if err != nil || c.verified == c.record.Commit {
		return tree, err
	}
	_, err = c.prepare(ctx, tree, workspace.Verify, c.record.Commit, c.record.Commit, c.logPath("set-up"))
	return tree, err
}
