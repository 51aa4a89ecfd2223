package app

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"nightshift/internal/agent"
	"nightshift/internal/report"
	"nightshift/internal/steps"
	"nightshift/internal/store"
)

// followInterval paces the looks for new jobs and turns. It is real time, since no
// outcome depends on it.
const followInterval = 200 * time.Millisecond

// Viewer is shown jobs that this or another process works.
type Viewer interface {
	steps.Observer
	// Ended is called when a job has ended or parked, or there is no more to show.
	Ended(job report.Job)
}

// Transcript shows a job's turns. With follow it stays until the job stops running.
func (a *App) Transcript(ctx context.Context, id store.JobID, follow bool, viewer Viewer) error {
	shown := map[int64]int{} // launches, by turn
	for {
		job, err := a.Store.Job(ctx, id)
		if err != nil {
			return err
		}
		// A job that has just been queued has no owner until a worker takes it up.
		more := follow && (a.Engine.Held(job) || job.State == store.Queued && job.StartedAt.IsZero())
		if err := a.showTurns(ctx, job, shown, more, viewer); err != nil {
			return err
		}
		if !more {
			described, err := a.describeOne(ctx, job)
			viewer.Ended(described)
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (a *App) showTurns(ctx context.Context, job store.Job, shown map[int64]int, follow bool, viewer Viewer) error {
	turns, err := a.Store.Turns(ctx, job.ID)
	if err != nil {
		return err
	}
	for i, turn := range turns {
		for ; shown[turn.ID] < turn.Launches; shown[turn.ID]++ {
			launch := shown[turn.ID] + 1
			err := a.showLaunch(ctx, job, turn, launch, follow, viewer)
			if !errors.Is(err, fs.ErrNotExist) && err != nil {
				return err
			}
			// The newest launch is in the ledger a moment before its process starts.
			if err != nil && follow && i == len(turns)-1 && launch == turn.Launches {
				return nil
			}
		}
	}
	return nil
}

func (a *App) showLaunch(ctx context.Context, job store.Job, turn store.Turn, launch int, follow bool, viewer Viewer) error {
	announced := false
	for event, err := range agent.Read(ctx, a.Gates.Agents[turn.Agent], a.Processes.Dir(turn.ID, launch), follow) {
		if err != nil {
			return err
		}
		if !announced {
			viewer.TurnStarted(job, turn)
			announced = true
		}
		viewer.Event(job, event)
	}
	return nil
}

// Watch replays the last finished jobs that used an agent, and then shows every job
// that runs, from its start, until ctx ends.
func (a *App) Watch(ctx context.Context, replay int, viewer Viewer) error {
	newest, err := a.replay(ctx, replay, viewer)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		followed := map[store.JobID]int64{} // the fence at which each was taken up
		for {
			jobs, err := a.unseen(ctx, &newest)
			if err != nil {
				return err
			}
			for _, job := range jobs {
				if fence, ok := followed[job.ID]; (job.State == store.Running || job.State.Ended()) && (!ok || fence != job.Fence) {
					followed[job.ID] = job.Fence
					group.Go(func() error { return a.Transcript(ctx, job.ID, true, viewer) })
				}
			}
			if err := pause(ctx); err != nil {
				return err
			}
		}
	})
	return group.Wait()
}

// replay returns the newest job that there was before it began.
func (a *App) replay(ctx context.Context, count int, viewer Viewer) (newest store.JobID, err error) {
	const searched = 100 // beyond count, for jobs that had no turn
	recent, err := a.Jobs(ctx, store.JobFilter{Limit: count + searched})
	if err != nil || len(recent) == 0 {
		return 0, err
	}
	newest = recent[0].ID
	recent = slices.DeleteFunc(recent, func(j report.Job) bool { return !j.State.Ended() || j.Turns == 0 })
	for _, j := range slices.Backward(recent[:min(count, len(recent))]) {
		if err := a.Transcript(ctx, j.ID, false, viewer); err != nil {
			return 0, err
		}
	}
	return newest, nil
}

// unseen lists the unfinished jobs, and those that came and went since newest.
func (a *App) unseen(ctx context.Context, newest *store.JobID) ([]store.Job, error) {
	added, err := a.Store.JobsAfter(ctx, *newest)
	if err != nil {
		return nil, err
	}
	if len(added) > 0 {
		*newest = added[len(added)-1].ID
	}
	unfinished, err := a.Store.UnfinishedJobs(ctx)
	return append(slices.DeleteFunc(added, func(job store.Job) bool { return !job.State.Ended() }), unfinished...), err
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(followInterval):
		return nil
	}
}
