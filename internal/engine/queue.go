package engine

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"nightshift/internal/store"
)

// ticket is the River job that tells one worker to look at one of our jobs. The
// lease decides who works it, so a second ticket does no harm.
type ticket struct {
	Job store.JobID `json:"job"`
}

func (ticket) Kind() string { return "ticket" }

// Submit queues a job for any worker, as part of tx.
func (e *Engine) Submit(ctx context.Context, tx *store.Tx, spec store.JobSpec) (store.Job, error) {
	job, err := tx.AddJob(ctx, spec, e.opts.Clock.Now())
	if err != nil {
		return job, err
	}
	return job, e.issueTicket(ctx, tx, job.ID)
}

func (e *Engine) issueTicket(ctx context.Context, tx *store.Tx, id store.JobID) error {
	client, err := e.newClient(river.Config{})
	if err != nil {
		return err
	}
	if _, err := client.InsertTx(ctx, tx.SQL, ticket{Job: id}, nil); err != nil {
		return &store.Error{Err: err}
	}
	return nil
}

func (e *Engine) newClient(config river.Config) (*river.Client[*sql.Tx], error) {
	config.Logger = slog.New(slog.DiscardHandler)
	config.PollOnly = true
	config.MaxAttempts = 1 // a job that comes back gets a new ticket
	config.JobTimeout = -1 // turns have their own deadlines
	return river.NewClient(e.opts.Store.RiverDriver(), &config)
}

// Drain works queued jobs until none is left, and returns those that it worked.
// If ctx ends, they go back into the queue.
func (e *Engine) Drain(ctx context.Context) ([]store.Job, error) {
	if queued, err := e.unowned(ctx); err != nil || len(queued) == 0 {
		return nil, err
	}
	stopRenewing := e.renewLeases(ctx)
	defer stopRenewing()

	crew := newCrew(ctx, e)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(crew.work))
	client, err := e.newClient(river.Config{
		Workers:           workers,
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: e.opts.Parallel}},
		FetchCooldown:     10 * time.Millisecond,
		FetchPollInterval: pollInterval,
	})
	if err != nil {
		return nil, err
	}
	// River outlives ctx, so that it can record the tickets of stopped jobs.
	kept := context.WithoutCancel(ctx)
	if err := client.Start(kept); err != nil {
		return nil, &store.Error{Err: err}
	}
	err = errors.Join(e.untilIdle(ctx, crew), stop(kept, client, crew))
	worked, crewErr := crew.results()
	return worked, errors.Join(err, crewErr)
}

// stopGrace is how long River may go on recording tickets once the crew is idle.
const stopGrace = time.Second

// stop waits for every job, but not for River's retries on a database that cannot be
// written. A ticket that it fails to record does no harm.
func stop(ctx context.Context, client *river.Client[*sql.Tx], crew *crew) error {
	stopped := make(chan error, 1)
	go func() { stopped <- client.Stop(ctx) }()
	for {
		before, _ := crew.progress()
		select {
		case err := <-stopped:
			return err
		case <-time.After(stopGrace):
		}
		if crew.dismissIfIdleSince(before) {
			return nil
		}
	}
}

// untilIdle returns once the crew has nothing to do, or has failed.
func (e *Engine) untilIdle(ctx context.Context, crew *crew) error {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var atLastPoll tally
	for {
		polled := false
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-crew.finished:
		case <-poll.C:
			polled = true
		}
		before, _ := crew.progress()
		queued, err := e.unowned(ctx)
		after, failed := crew.progress()
		if err != nil || failed || len(queued) == 0 && after == before && after.active() == 0 {
			return cmp.Or(ctx.Err(), err)
		}
		if !polled {
			continue
		}
		if after == atLastPoll {
			free := e.opts.Parallel - after.active()
			if err := e.reissue(ctx, queued[:min(free, len(queued))]); err != nil {
				return cmp.Or(ctx.Err(), err)
			}
		}
		atLastPoll = after
	}
}

// reissue is for jobs that stay queued while a worker is free. Their tickets went to
// a process that stopped before it claimed them, and River cannot know that.
func (e *Engine) reissue(ctx context.Context, jobs []store.Job) error {
	for _, job := range jobs {
		if err := e.opts.Store.InTx(ctx, func(tx *store.Tx) error { return e.issueTicket(ctx, tx, job.ID) }); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) unowned(ctx context.Context) ([]store.Job, error) {
	jobs, err := e.opts.Store.UnfinishedJobs(ctx)
	return slices.DeleteFunc(jobs, func(job store.Job) bool { return !upForWork(job) }), err
}

func upForWork(job store.Job) bool {
	return job.State == store.Queued && job.Owner == store.Owner{} && job.ListID == 0
}
