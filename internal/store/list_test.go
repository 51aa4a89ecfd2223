package store_test

import (
	"errors"
	"sync"
	"testing"

	"nightshift/internal/store"
	"nightshift/internal/testkit/storetest"
)

func addList(t *testing.T, db *store.Store, name string, minute int) store.List {
	t.Helper()
	list := store.List{
		Project: project(t, db, "shop"), Name: name, File: "/code/shop/" + name + ".md", Branch: "nightshift/" + name,
		Base: "b", Head: "b", Options: []byte(`{"parallel":2}`), StartedAt: at(minute), Driver: ada,
	}
	write(t, db, func(tx *store.Tx) error { return tx.SaveList(t.Context(), &list) })
	return list
}

func TestListsComeBackLatestFirst(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		cart, login := addList(t, db, "cart", 1), addList(t, db, "login", 2)
		equal(t, "lists", must(db.Lists(ctx)), []store.List{login, cart})

		cart.Head, cart.StartedAt, cart.StopRequested, cart.Driver = "h", at(3), true, store.Owner{}
		write(t, db, func(tx *store.Tx) error { return tx.SaveList(ctx, &cart) })
		equal(t, "lists", must(db.Lists(ctx)), []store.List{cart, login})
		_, err := db.List(ctx, 3)
		is(t, "a list that is not there", err, store.ErrNotFound)
	})
}

func TestEditsOfAListDoNotOverwriteEachOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, d storetest.Database) {
		ctx, db := t.Context(), d.Open(t)
		id := addList(t, db, "cart", 1).ID
		edit := func(db *store.Store, refusal error) error {
			return db.InTx(ctx, func(tx *store.Tx) error {
				_, err := tx.EditList(ctx, id, func(l *store.List) error { l.Head += "+"; return refusal })
				return err
			})
		}
		var editing sync.WaitGroup
		for _, db := range []*store.Store{db, d.Open(t), d.Open(t)} {
			editing.Go(func() { is(t, "edits", errors.Join(edit(db, nil), edit(db, nil)), nil) })
		}
		editing.Wait()
		is(t, "a refused edit", edit(db, store.ErrFenced), store.ErrFenced)
		equal(t, "head", must(db.List(ctx, id)).Head, "b++++++")
	})
}

func TestAListHasItsOwnJobsTurnsAndLog(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		cart, login := addList(t, db, "cart", 1), addList(t, db, "login", 2)
		write(t, db, func(tx *store.Tx) error {
			for _, list := range []store.List{cart, login, cart} {
				job := must(tx.AddJob(ctx, store.JobSpec{Project: list.Project, Title: "old", ListID: list.ID}, at(0)))
				must(tx.Charge(ctx, store.Turn{JobID: job.ID, ChargedAt: at(0)}))
				ok(t, tx.AddEvent(ctx, list.ID, store.Event{At: at(4), Kind: "STARTED", Detail: job.ID.String()}))
			}
			return nil
		})
		equal(t, "jobs", ids(db.ListJobs(ctx, cart.ID)), []store.JobID{1, 3})
		equal(t, "turns", must(db.ListTurns(ctx, cart.ID)), 2)
		equal(t, "log", must(db.Events(ctx, cart.ID, 1)), []store.Event{{ID: 3, At: at(4), Kind: "STARTED", Detail: "j3"}})

		must(db.Claim(ctx, must(db.Job(ctx, 1)), store.Running, ada, at(1), at(2)))
		ok(t, release(t, db, must(db.Job(ctx, 2)), store.Outcome{State: store.Skipped}, at(1)))
		equal(t, "unstarted", must(db.UnstartedJobs(ctx)), []store.JobID{3})
		for id, want := range map[store.JobID]string{1: "old", 3: "new"} {
			ok(t, db.Respecify(ctx, id, store.JobSpec{Title: "new"}))
			equal(t, "title", must(db.Job(ctx, id)).Title, want)
		}
	})
}

func TestAnAskIsOpenUntilItIsDecidedOrItsJobEnds(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		var asks []store.Ask
		for range 3 {
			ask := store.Ask{JobID: addJob(t, db, "shop").ID, Kind: store.Question, Question: "Red?", AskedAt: at(1)}
			write(t, db, func(tx *store.Tx) (err error) {
				ask.ID, err = tx.AddAsk(ctx, ask)
				return err
			})
			asks = append(asks, ask)
		}
		ok(t, db.Decide(ctx, "a1", store.Answered, "Green"))
		is(t, "a second decision", db.Decide(ctx, "a1", store.Dismissed, ""), store.ErrNotFound)
		asks[0].Decision, asks[0].Answer = store.Answered, "Green"
		equal(t, "ask", must(db.Ask(ctx, "a1")), asks[0])
		ok(t, release(t, db, must(db.Job(ctx, 2)), store.Outcome{State: store.Cancelled}, at(2)))
		equal(t, "open", must(db.OpenAsks(ctx)), asks[2:])
	})
}

func TestEvidenceIsReplacedAndAPassHoldsForOnePolicy(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx, job := t.Context(), addJob(t, db, "shop")
		equal(t, "no evidence", must(db.Evidence(ctx, job.ID)) == nil, true)
		ok(t, errors.Join(db.SaveEvidence(ctx, job.ID, []byte(`"old"`)), db.SaveEvidence(ctx, job.ID, []byte(`"n\u0000é"`))))
		equal(t, "evidence", string(must(db.Evidence(ctx, job.ID))), `"n\u0000é"`)

		pass := store.Pass{ProjectID: job.Project.ID, Tree: "t", Policy: "p"}
		ok(t, errors.Join(db.AddPass(ctx, pass), db.AddPass(ctx, pass)))
		equal(t, "passed", must(db.Passed(ctx, pass)), true)
		pass.Policy = "stricter"
		equal(t, "passed under another policy", must(db.Passed(ctx, pass)), false)
	})
}
