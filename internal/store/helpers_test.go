package store_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nightshift/internal/store"
)

// at is so many minutes into the night of every test.
func at(minutes int) time.Time { return time.Date(2026, 3, 4, 0, minutes, 0, 0, time.UTC) }

// must unwraps a call that the test needs in order to go on.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func is(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: error = %v, want %v", what, err, want)
	}
}

func says(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

func write(t *testing.T, db *store.Store, fn func(*store.Tx) error) {
	t.Helper()
	ok(t, db.InTx(t.Context(), fn))
}

func project(t *testing.T, db *store.Store, name string) store.Project {
	t.Helper()
	return must(db.SaveProject(t.Context(), store.Project{Path: "/code/" + name, Name: name}))
}

func addJob(t *testing.T, db *store.Store, projectName string) (job store.Job) {
	t.Helper()
	spec := store.JobSpec{Kind: "review", Project: project(t, db, projectName)}
	write(t, db, func(tx *store.Tx) (err error) {
		job, err = tx.AddJob(t.Context(), spec, at(0))
		return err
	})
	return job
}

func release(t *testing.T, db *store.Store, job store.Job, outcome store.Outcome, now time.Time) error {
	t.Helper()
	return db.InTx(t.Context(), func(tx *store.Tx) error { return tx.Release(t.Context(), job, outcome, now) })
}

func ids(jobs []store.Job, err error) (ids []store.JobID) {
	for _, job := range must(jobs, err) {
		ids = append(ids, job.ID)
	}
	return ids
}
