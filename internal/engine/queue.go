package engine

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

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
	inserted, err := client.InsertTx(ctx, tx.SQL, ticket{Job: id}, nil)
	if err != nil {
		return &store.Error{Err: err}
	}
	return tx.SetTicket(ctx, id, inserted.Job.ID)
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
	err = errors.Join(e.untilIdle(ctx, client, crew), client.Stop(kept))
	worked, crewErr := crew.results()
	return worked, errors.Join(err, crewErr)
}

func (e *Engine) untilIdle(ctx context.Context, client *river.Client[*sql.Tx], crew *crew) error {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-crew.finished:
		case <-poll.C:
		}
		if _, err := crew.results(); err != nil {
			return nil //nolint:nilerr // Drain reports it
		}
		if crew.busy() {
			continue
		}
		queued, err := e.unowned(ctx)
		if err != nil || len(queued) == 0 {
			return err
		}
		if err := e.replaceSpentTicket(ctx, client, queued[0]); err != nil {
			return err
		}
	}
}

func (e *Engine) unowned(ctx context.Context) (queued []store.Job, err error) {
	jobs, err := e.opts.Store.UnfinishedJobs(ctx)
	for _, job := range jobs {
		if job.State == store.Queued && job.Owner == (store.Owner{}) {
			queued = append(queued, job)
		}
	}
	return queued, err
}

// replaceSpentTicket covers a worker that took a ticket and died before it
// claimed the job. River would rescue the ticket only after an hour.
func (e *Engine) replaceSpentTicket(ctx context.Context, client *river.Client[*sql.Tx], job store.Job) error {
	row, err := client.JobGet(ctx, job.Ticket)
	if err != nil && !errors.Is(err, rivertype.ErrNotFound) {
		return &store.Error{Err: err}
	}
	if err == nil && row.State == rivertype.JobStateAvailable {
		return nil
	}
	return e.opts.Store.InTx(ctx, func(tx *store.Tx) error { return e.issueTicket(ctx, tx, job.ID) })
}
