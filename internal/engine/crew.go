package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/riverqueue/river"

	"nightshift/internal/store"
)

// crew is the River worker of one [Engine.Drain], and remembers what it did.
type crew struct {
	engine *Engine
	// ctx is Drain's own, which ends before River's does.
	ctx context.Context
	// finished is signalled after each ticket.
	finished chan struct{}

	mu     sync.Mutex
	active int
	worked []store.Job
	err    error
}

func newCrew(ctx context.Context, engine *Engine) *crew {
	return &crew{engine: engine, ctx: ctx, finished: make(chan struct{}, 1)}
}

func (c *crew) work(riverCtx context.Context, t *river.Job[ticket]) error {
	c.mu.Lock()
	c.active++
	c.mu.Unlock()

	job, err := c.redeem(riverCtx, t.Args.Job)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.active--
	switch {
	case err == nil:
		c.worked = append(c.worked, job)
	case !errors.Is(err, store.ErrFenced):
		c.err = errors.Join(c.err, err)
	}
	select {
	case c.finished <- struct{}{}:
	default:
	}
	return nil
}

// redeem works the job, or fails with [store.ErrFenced] if it is not ours to work.
func (c *crew) redeem(riverCtx context.Context, id store.JobID) (store.Job, error) {
	db := c.engine.opts.Store
	job, err := db.Job(riverCtx, id)
	if err != nil {
		return job, err
	}
	if job.State != store.Queued || job.Owner != (store.Owner{}) || c.ctx.Err() != nil {
		return job, store.ErrFenced
	}
	if err := c.engine.work(c.ctx, job); err != nil {
		return job, err
	}
	return db.Job(riverCtx, id)
}

func (c *crew) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.active > 0
}

func (c *crew) results() ([]store.Job, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.worked), c.err
}
