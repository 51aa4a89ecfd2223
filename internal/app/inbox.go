package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"nightshift/internal/report"
	"nightshift/internal/store"
)

const maxAnswerBytes = 64 << 10

// Inbox lists what waits for the person, oldest first.
func (a *App) Inbox(ctx context.Context) ([]report.Ask, error) {
	asks, err := a.Store.OpenAsks(ctx)
	if err != nil {
		return nil, err
	}
	inbox := make([]report.Ask, len(asks))
	for i, ask := range asks {
		job, err := a.Job(ctx, ask.JobID)
		if err != nil {
			return nil, err
		}
		inbox[i] = report.Ask{Ask: ask, Project: job.Project, Title: job.Title, Branch: job.Branch}
	}
	return inbox, nil
}

// Decide closes the open ask that id names, and returns it with its job's list,
// whose driver acts on it.
func (a *App) Decide(ctx context.Context, id string, decision store.Decision, answer string) (report.Ask, store.List, error) {
	if decision == store.Answered && strings.TrimSpace(answer) == "" {
		return report.Ask{}, store.List{}, Invalid("the answer is empty; give it after the id")
	} else if len(answer) > maxAnswerBytes {
		return report.Ask{}, store.List{}, Invalid("the answer is over %d KB; shorten it", maxAnswerBytes>>10)
	}
	inbox, err := a.Inbox(ctx)
	if err != nil {
		return report.Ask{}, store.List{}, err
	}
	i := slices.IndexFunc(inbox, func(ask report.Ask) bool { return ask.Named(id) })
	if i >= 0 {
		err = a.Store.Decide(ctx, inbox[i].ID, decision, answer)
	} else {
		err = store.ErrNotFound
	}
	if err != nil {
		return report.Ask{}, store.List{}, fmt.Errorf("open ask %q: %w; `nightshift inbox` lists them", id, err)
	}
	list, err := a.ListOf(ctx, inbox[i].JobID)
	return inbox[i], list, err
}

// ListOf is the list that a job belongs to, or the zero list.
func (a *App) ListOf(ctx context.Context, id store.JobID) (store.List, error) {
	job, err := a.Store.Job(ctx, id)
	if err != nil || job.ListID == 0 {
		return store.List{}, err
	}
	return a.Store.List(ctx, job.ListID)
}
