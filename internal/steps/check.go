package steps

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"nightshift/internal/check"
	"nightshift/internal/store"
	"nightshift/internal/text"
	"nightshift/internal/workspace"
)

// maxRewrites stops a check that rewrites a file every time, such as with the date.
const maxRewrites = 2

// Checked is the outcome of checking a change.
type Checked struct {
	check.Result
	// Commit is the one that the result holds for. It differs from the one that was
	// given if the check rewrote files.
	Commit string `json:"commit"`
	Flaky  bool   `json:"flaky,omitempty"`
}

// verifyHolder keeps a job's two trees apart, so that one can be let go alone.
func verifyHolder(holder string) string { return holder + " verify" }

// HolderOf is the job or process that holds a tree under that name.
func HolderOf(name string) string { return strings.TrimSuffix(name, verifyHolder("")) }

// Release lets go of a holder's trees.
func (w *Writer) Release(holder string) {
	// If either fails, the next sweep tries again.
	_ = w.Workspaces.Release(holder)
	_ = w.Workspaces.Release(verifyHolder(holder))
}

// RunCheck checks a commit once, in a tree that no agent has touched.
func (s *Site) RunCheck(ctx context.Context, holder, commit string, options check.Options) (check.Result, error) {
	result, _, err := s.runCheck(ctx, holder, commit, options)
	return result, err
}

func (s *Site) runCheck(ctx context.Context, holder, commit string, options check.Options) (check.Result, *workspace.Tree, error) {
	if err := os.MkdirAll(filepath.Dir(options.Log), 0o700); err != nil {
		return check.Result{}, nil, err
	}
	tree, err := s.Mirror.Acquire(ctx, verifyHolder(holder), workspace.Verify)
	if err != nil {
		return check.Result{}, nil, err
	}
	result, err := s.prepare(ctx, tree, workspace.Verify, commit, commit, options.Log)
	if err == nil && result.Passed {
		options.Timeout = s.checkOptions("").Timeout
		result, err = s.Plan.Run(ctx, s.box(tree, workspace.Verify), options)
	}
	result.Excerpt = s.Redactor.String(result.Excerpt)
	return result, tree, err
}

// checkChange checks a commit on base. What the check rewrites is committed and
// checked again, and a failure is run once more before it is believed.
func (s *Site) checkChange(ctx context.Context, holder string, captured workspace.CaptureOptions, commit, log string) (Checked, error) {
	checked, rewrites, failures := Checked{Commit: commit}, 0, 0
	treeID, err := s.Mirror.TreeOf(ctx, commit)
	if err != nil {
		return checked, err
	}
	captured.TrackedOnly = true
	for {
		var tree *workspace.Tree
		if checked.Result, tree, err = s.runCheck(ctx, holder, checked.Commit, check.Options{Log: log}); err != nil {
			return checked, err
		}
		if checked.TimedOut {
			return checked, nil
		}
		after, err := tree.Capture(ctx, captured)
		switch {
		case err != nil:
			return checked, err
		case after.Tree != treeID && rewrites < maxRewrites:
			checked.Commit, treeID, rewrites, failures = after.Commit, after.Tree, rewrites+1, 0
		case checked.Passed:
			checked.Flaky = failures > 0
			return checked, s.remember(ctx, checked.Commit, treeID)
		case failures > 0:
			return checked, nil
		default:
			failures++
		}
	}
}

func (s *Site) pass(tree string) store.Pass {
	return store.Pass{ProjectID: s.Project.ID, Tree: tree, Policy: s.Plan.Digest()}
}

func (s *Site) remember(ctx context.Context, commit, tree string) error {
	s.green.Store(commit, true)
	return s.Store.AddPass(ctx, s.pass(tree))
}

// checkBase checks a commit that work would start from, unless its tree has passed
// before. Announce is called if the check has to run.
func (s *Site) checkBase(ctx context.Context, holder, commit, log string, announce func()) (check.Result, error) {
	s.baseline.Lock()
	defer s.baseline.Unlock()
	if _, known := s.green.Load(commit); known || len(s.Plan.Steps) == 0 {
		return check.Result{Passed: true}, nil
	}
	tree, err := s.Mirror.TreeOf(ctx, commit)
	if err != nil {
		return check.Result{}, err
	}
	result := check.Result{}
	if result.Passed, err = s.Store.Passed(ctx, s.pass(tree)); err != nil {
		return result, err
	}
	if !result.Passed {
		announce()
	}
	for try := 0; try < 2 && !result.Passed && !result.TimedOut; try++ {
		if result, err = s.RunCheck(ctx, holder, commit, check.Options{Log: log}); err != nil {
			return result, err
		}
	}
	if !result.Passed {
		return result, nil
	}
	return result, s.remember(ctx, commit, tree)
}

// Explain says in a sentence why a check did not pass, with any setting that cures it.
func (s *Site) Explain(result check.Result) string {
	switch {
	case result.TimedOut:
		return fmt.Sprintf("%s did not finish in %s ([check] timeout_s in .nightshift/nightshift.toml)",
			result.Failed, text.Duration(s.checkOptions("").Timeout))
	case result.Missing != "":
		return fmt.Sprintf("%s needs %s, which was not found", result.Failed, result.Missing)
	case len(result.Refused) > 0:
		return fmt.Sprintf("%s failed, and the sandbox refused it %s (sandbox_domains allows a host)", result.Failed, strings.Join(result.Refused, ", "))
	}
	return result.Failed + " failed"
}

// RedBaseError is a base whose check fails before anything has been changed.
type RedBaseError struct {
	Commit, Why, Excerpt, Log string
}

func (e *RedBaseError) Error() string {
	return fmt.Sprintf("the check does not pass on %.10s, before any change: %s. No turn was spent. "+
		"Mend and commit it, or use --mend if that is the task. The log is %s\n\n%s", e.Commit, e.Why, e.Log, e.Excerpt)
}

// RequireGreen is checkBase for work that cannot start on a failing base.
// With mend it can, unless the check hangs or cannot run at all.
func (s *Site) RequireGreen(ctx context.Context, holder, commit, log string, mend bool, announce func()) (check.Result, error) {
	result, err := s.checkBase(ctx, holder, commit, log, announce)
	if err == nil && !result.Passed && (!mend || result.TimedOut || result.Missing != "") {
		err = &RedBaseError{Commit: commit, Why: s.Explain(result), Excerpt: result.Excerpt, Log: log}
	}
	return result, err
}
