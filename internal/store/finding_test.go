package store_test

import (
	"errors"
	"testing"

	"golang.org/x/sync/errgroup"

	"nightshift/internal/finding"
	"nightshift/internal/store"
	"nightshift/internal/testkit/storetest"
)

func save(t *testing.T, db *store.Store, f store.Finding) store.Finding {
	t.Helper()
	write(t, db, func(tx *store.Tx) error { return tx.SaveFinding(t.Context(), &f) })
	return f
}

func TestFindingKeepsEveryField(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx, shop := t.Context(), project(t, db, "shop")
		f := save(t, db, store.Finding{
			Record:    finding.Record{Project: "shop", Task: "code_review", State: finding.New, FirstSeen: at(1)},
			ProjectID: shop.ID, Tasks: []string{"code_review"},
		})
		equal(t, "bare", must(db.Finding(ctx, "f1")), f)

		f.Finding = finding.Finding{
			Severity: finding.High, File: "cart.go", Line: 41, Summary: "race", Detail: "how", Fix: "lock", Verified: true,
			Code: finding.Excerpt{FirstLine: 40, Lines: []string{"", "\ttotal++", ""}},
		}
		f.State, f.Challenge = finding.Fixed, finding.Challenge{Outcome: finding.Upheld, Reason: "real"}
		f.Tasks, f.FileHash = []string{"code_review", "security_audit"}, "abc"
		f.LastSeen, f.RaisedAt, f.ClosedAt = at(2), at(3), at(4)
		save(t, db, f)
		for _, typed := range []string{"f1", "F1", "1"} {
			equal(t, typed, must(db.Finding(ctx, typed)), f)
		}
		for _, typed := range []string{"f2", "j1", ""} {
			_, err := db.Finding(ctx, typed)
			is(t, typed, err, store.ErrNotFound)
		}
	})
}

func TestFindingListings(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx, shop, blog := t.Context(), project(t, db, "shop"), project(t, db, "blog")
		add := func(p store.Project, state finding.State, outcome finding.Outcome, closed int) store.Finding {
			f := store.Finding{ProjectID: p.ID, Tasks: []string{"t"}, ClosedAt: at(closed)}
			f.Project, f.Task, f.State, f.Severity, f.Challenge.Outcome = p.Name, "t", state, finding.High, outcome
			return save(t, db, f)
		}
		fresh, open := add(shop, finding.New, "", 0), add(shop, finding.Open, finding.Upheld, 0)
		refuted := add(blog, finding.Open, finding.Refuted, 0)
		fixed, dismissed := add(shop, finding.Fixed, "", 5), add(blog, finding.Dismissed, "", 9)

		type list = []store.Finding
		equal(t, "active", []bool{fresh.Active(), open.Active(), fixed.Active(), dismissed.Active()}, []bool{true, true, false, false})
		equal(t, "of a project", must(db.ProjectFindings(ctx, shop.ID)), list{fresh, open, fixed})
		equal(t, "none closed", must(db.Findings(ctx, store.Period{})), list{fresh, open, refuted})
		equal(t, "closed lately", must(db.Findings(ctx, store.Period{After: at(5), Until: at(9)})), list{fresh, open, refuted, dismissed})
		equal(t, "counts", must(db.FindingCounts(ctx)), []store.FindingCount{{ProjectID: shop.ID, Severity: finding.High, Count: 2}})
	})
}

func TestLockedChangesAreNeverLost(t *testing.T) {
	storetest.Each(t, func(t *testing.T, d storetest.Database) {
		const processes, changes = 4, 10
		ctx, db := t.Context(), d.Open(t)
		save(t, db, store.Finding{ProjectID: project(t, db, "shop").ID})
		nextLine := func(tx *store.Tx) error {
			locked := tx.LockFindings(ctx)
			f, err := tx.Finding(ctx, "f1")
			f.Line++
			return errors.Join(locked, err, tx.SaveFinding(ctx, &f))
		}
		var group errgroup.Group
		for range processes {
			rival := d.Open(t)
			for range changes {
				group.Go(func() error { return rival.InTx(ctx, nextLine) })
			}
		}
		ok(t, group.Wait())
		equal(t, "line", must(db.Finding(ctx, "f1")).Line, processes*changes)
	})
}

func TestCoverageAndRotationAreSavedApart(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx, pair := t.Context(), store.Pair{ProjectID: project(t, db, "shop").ID, Task: "code_review"}
		equal(t, "before the first look", must(db.Coverage(ctx, pair)), store.Coverage{Pair: pair})

		want := store.Coverage{Pair: pair, Recipe: "r", Snapshot: "s", Files: 9, Changed: 2, Unread: 3, WatchedSince: at(1)}
		ok(t, db.MarkServed(ctx, pair, 7, at(2)))
		ok(t, db.SaveCoverage(ctx, want))
		want.ServedJob, want.ServedAt = 7, at(2)
		equal(t, "saved", must(db.Coverage(ctx, pair)), want)
		ok(t, db.MarkServed(ctx, pair, 8, at(3)))
		want.ServedJob, want.ServedAt = 8, at(3)
		equal(t, "served again", must(db.Coverage(ctx, pair)), want)
	})
}

func TestBaselineTextsAreExactAndLastWhileUsed(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx, shop := t.Context(), project(t, db, "shop")
		review, audit := store.Pair{ProjectID: shop.ID, Task: "review"}, store.Pair{ProjectID: shop.ID, Task: "audit"}
		const odd = "caf\xe9\x00\r\n"
		read := func(path, hash string) store.Baseline { return store.Baseline{Path: path, Hash: hash} }
		seen := func(path, hash string) store.Baseline { return store.Baseline{Path: path, Hash: hash, Unread: true} }
		texts := func() []string {
			return []string{must(db.BaselineText(ctx, "h1")), must(db.BaselineText(ctx, "h2")), must(db.BaselineText(ctx, "h3"))}
		}
		write(t, db, func(tx *store.Tx) error {
			return errors.Join(
				tx.SetBaseline(ctx, review, read("a.go", "h1"), odd), tx.SetBaseline(ctx, audit, read("a.go", "h1"), odd),
				tx.AddBaseline(ctx, review, seen("b.go", "h2"), "old"), tx.SetBaseline(ctx, review, read("b.go", "h3"), "007"),
				tx.AddBaseline(ctx, review, seen("a.go", "h2"), "too late"),
				tx.AddBaseline(ctx, review, seen("Empty.go", "h0"), ""), tx.DropBaseline(ctx, review, "unknown.go"))
		})
		equal(t, "baselines", must(db.Baselines(ctx, review)), []store.Baseline{seen("Empty.go", "h0"), read("a.go", "h1"), read("b.go", "h3")})
		equal(t, "texts", texts(), []string{odd, "", "007"})

		write(t, db, func(tx *store.Tx) error { return tx.DropBaselines(ctx, review) })
		equal(t, "dropped", must(db.Baselines(ctx, review)), nil)
		equal(t, "texts of the other task", texts(), []string{odd, "", ""})
		write(t, db, func(tx *store.Tx) error { return tx.DropBaseline(ctx, audit, "a.go") })
		equal(t, "texts of nobody", texts(), []string{"", "", ""})
	})
}
