package review

import (
	"context"
	"errors"

	"nightshift/internal/snapshot"
	"nightshift/internal/store"
)

// Standing is whether a task has work on a project, found without an agent.
type Standing struct {
	Task Task
	store.Coverage
	// Due is true if a job would have something to do.
	Due bool
	// Problem is why a job would fail at once: its project or its prompt is missing.
	Problem error
}

// Survey looks at a project on behalf of each task. Holder pins the snapshot
// meanwhile, and must be unique to the caller.
func (f *Flow) Survey(ctx context.Context, project store.Project, tasks []string, holder string) (standings []Standing, err error) {
	snap, problem := f.Snapshots.Take(ctx, project.Path, holder)
	defer func() { err = errors.Join(err, f.Snapshots.Release(holder)) }()
	for _, name := range tasks {
		standing := Standing{Problem: problem}
		if standing.Coverage, err = f.Store.Coverage(ctx, store.Pair{ProjectID: project.ID, Task: name}); err != nil {
			return nil, err
		}
		if problem == nil {
			standing.Task, standing.Problem = f.Prompts.Task(name)
		}
		if standing.Problem == nil {
			if err := f.assess(ctx, project, snap, &standing); err != nil {
				return nil, err
			}
		}
		standings = append(standings, standing)
	}
	return standings, nil
}

func (f *Flow) assess(ctx context.Context, project store.Project, snap *snapshot.Snapshot, s *Standing) error {
	if !s.Task.NeedsAgent() {
		s.Due = s.Snapshot != snap.ID
		return nil
	}
	var b *backlog
	err := f.Store.InTx(ctx, func(tx *store.Tx) error {
		if err := forgetOutdated(ctx, tx, s.Pair, s.Task, false); err != nil {
			return err
		}
		p, err := loadProgress(ctx, tx.Queries, s.Pair)
		if err != nil {
			return err
		}
		b = p.uncovered(snap, s.Task, f.Config.Review.Exclude)
		s.Coverage, s.Due = b.tally(), len(b.pending) > 0
		return f.catchUp(ctx, tx, project, s.Task, b)
	})
	if err != nil {
		return err
	}
	// Only a survey looks, since nobody waits for it.
	return b.look(ctx, f.Store)
}

// catchUp records what needs no agent: renames, deletions, and code that moved.
func (f *Flow) catchUp(ctx context.Context, tx *store.Tx, project store.Project, task Task, b *backlog) error {
	if err := b.save(ctx, tx, nil); err != nil {
		return err
	}
	_, err := f.memoryOf(project, task, b).record(ctx, tx, report{})
	return err
}

// forgetOutdated drops all of a task's baselines if they are from another prompt.
func forgetOutdated(ctx context.Context, tx *store.Tx, pair store.Pair, task Task, anyway bool) error {
	coverage, err := tx.Coverage(ctx, pair)
	if err != nil || coverage.Recipe == task.recipe && !anyway {
		return err
	}
	if err := lockBaselines(ctx, tx); err != nil {
		return err
	}
	if err := tx.DropBaselines(ctx, pair); err != nil {
		return err
	}
	return tx.SaveCoverage(ctx, store.Coverage{Pair: pair, Recipe: task.recipe, Files: coverage.Files, Unread: coverage.Files})
}
