package store_test

import (
	"testing"
	"time"

	"nightshift/internal/store"
	"nightshift/internal/testkit/storetest"
)

func charge(t *testing.T, db *store.Store, turn store.Turn) store.Turn {
	t.Helper()
	write(t, db, func(tx *store.Tx) (err error) {
		if turn.ID, err = tx.Charge(t.Context(), turn); err != nil {
			return err
		}
		return tx.Settle(t.Context(), turn)
	})
	return turn
}

func TestLedgerSums(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx, job := t.Context(), addJob(t, db, "shop").ID
		equal(t, "nothing yet", must(db.Spent(ctx, "", store.Always())), store.Spend{})

		usage := store.Usage{InputTokens: 3e9, CachedTokens: 20, OutputTokens: 1, CostUSD: 0.25}
		turns := []store.Turn{
			charge(t, db, store.Turn{JobID: job, Agent: "claude", Subject: "a.go", IsRun: true, ChargedAt: at(1), Usage: usage}),
			charge(t, db, store.Turn{JobID: job, Agent: "claude", ChargedAt: at(2), Usage: usage}),
			charge(t, db, store.Turn{JobID: job, Agent: "codex", IsRun: true, ChargedAt: at(3)}),
		}
		equal(t, "turns", must(db.Turns(ctx, job)), turns)
		equal(t, "one turn", must(db.Turn(ctx, 2)), turns[1])

		twice := usage
		twice.Add(usage)
		equal(t, "tokens", twice.Tokens(), 6e9+2)
		equal(t, "all", must(db.Spent(ctx, "", store.Always())), store.Spend{Runs: 2, Turns: 3, Usage: twice})
		equal(t, "one agent", must(db.Spent(ctx, "codex", store.Always())), store.Spend{Runs: 1, Turns: 1})
		equal(t, "a period", must(db.Spent(ctx, "", store.Period{After: at(1), Until: at(2)})), store.Spend{Turns: 1, Usage: usage})
	})
}

func TestTurnIsLiveUntilItsLastProcessHasLanded(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		turn := charge(t, db, store.Turn{JobID: addJob(t, db, "shop").ID, ChargedAt: at(1)})
		equal(t, "never launched", must(db.LiveTurns(ctx, "")), nil)
		for range 2 {
			write(t, db, func(tx *store.Tx) error { return tx.Launch(ctx, turn.ID, "laptop") })
		}
		turn.Launches = 1
		ok(t, db.Landed(ctx, turn))
		turn.Launches = 2
		equal(t, "after the first landed", must(db.LiveTurns(ctx, "laptop")), []store.Turn{turn})
		equal(t, "elsewhere", must(db.LiveTurns(ctx, "desktop")), nil)
		ok(t, db.Landed(ctx, turn))
		equal(t, "after both", must(db.LiveTurns(ctx, "laptop")), nil)
	})
}

func TestAccounts(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		for _, outage := range []store.Outage{{Cause: "quota", Reason: "used up", Since: at(1), EndsAt: at(9)}, {}} {
			ok(t, db.SetOutage(ctx, "claude", outage))
			equal(t, "outage", must(db.Outage(ctx, "claude")), outage)
			equal(t, "another agent's", must(db.Outage(ctx, "codex")), store.Outage{})
		}

		week := store.QuotaWindow{Length: 7 * 24 * time.Hour, UsedPercent: 12.5, ResetsAt: at(90)}
		session := store.QuotaWindow{Length: 5 * time.Hour, UsedPercent: 40, ResetsAt: at(30)}
		for _, w := range []store.QuotaWindow{week, {Length: session.Length, UsedPercent: 99, ResetsAt: at(5)}, session} {
			ok(t, db.SaveQuotaWindow(ctx, "claude", w))
		}
		equal(t, "windows", must(db.QuotaWindows(ctx, "claude", at(0))), []store.QuotaWindow{session, week})
		equal(t, "at a reset", must(db.QuotaWindows(ctx, "claude", at(30))), []store.QuotaWindow{week})
		equal(t, "another agent's", must(db.QuotaWindows(ctx, "codex", at(0))), nil)
	})
}

func TestTicksAndDigests(t *testing.T) {
	storetest.Run(t, func(t *testing.T, db *store.Store) {
		ctx := t.Context()
		equal(t, "no first tick", must(db.FirstTick(ctx)), time.Time{})
		ticks := []store.Tick{{At: at(1)}, {At: at(2), Gate: "idle", Reason: "in use"}, {At: at(3)}}
		for _, i := range []int{2, 0, 1} {
			ok(t, db.AddTick(ctx, ticks[i]))
		}
		equal(t, "first tick", must(db.FirstTick(ctx)), at(1))
		equal(t, "ticks", must(db.Ticks(ctx, store.Period{After: at(1), Until: at(3)})), ticks[1:])

		first := store.Digest{Day: "2026-03-02", Period: store.Period{Until: at(1)}}
		second := store.Digest{Day: "2026-03-04", Period: store.Period{After: at(1), Until: at(2)}}
		ok(t, db.SaveDigest(ctx, first))
		ok(t, db.SaveDigest(ctx, second))
		ok(t, db.SaveDigest(ctx, store.Digest{Day: second.Day, Period: store.Period{After: at(2), Until: at(3)}}))
		second.Until = at(3)
		for day, want := range map[string]store.Digest{"2026-03-01": {}, "2026-03-03": first, "2026-03-04": second} {
			equal(t, "last digest by "+day, must(db.LastDigest(ctx, day)), want)
		}
	})
}
