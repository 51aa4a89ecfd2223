//go:build unix

package cli_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/jonboulle/clockwork"

	"nightshift/internal/agent"
	"nightshift/internal/app"
	"nightshift/internal/testkit/clitest"
)

func TestTheWindowHoldsItsStartAndNotItsEnd(t *testing.T) {
	n := newNight(t, "schedule: {windows: [23:00-01:00]}")
	n.refused("outside configured windows (23:00-01:00)")
	n.At("2026-03-02 22:59")
	result := clitest.JSON[app.RunResult](n.Run("run", "--json").Want(0))
	clitest.Equal(t, result.Gate, "window")
	clitest.Equal(t, result.Until, n.Time("2026-03-02 23:00"))
	n.At("2026-03-02 23:00")
	n.Run("run").Want(0, "j1 shop · code_review: done")
}

func TestTheWindowGoesByTheWallClockWhenDaylightSavingBegins(t *testing.T) {
	n := newNight(t, "schedule: {windows: [04:00-05:00]}")
	berlin, err := time.LoadLocation("Europe/Berlin")
	n.ok(err)
	n.Clock = clockwork.NewFakeClockAt(time.Date(2026, time.March, 29, 0, 0, 0, 0, berlin))
	n.hours(8)
	clitest.Equal(t, n.Jobs()[0].StartedAt.In(berlin).Format("15:04 MST"), "04:00 CEST")
	clitest.Contains(t, n.Read("nightshift-reports/DIGEST-2026-03-29.md"), "generated 08:00", "## Needs you\n\nNothing.")
}

func TestAnAgentInUseIsLeftAlone(t *testing.T) {
	n := newNight(t, "")
	n.Claude.Use()
	n.At("2026-03-02 01:09")
	n.refused("claude used 9m ago (needs 60m idle)")
	n.Setenv("NIGHTSHIFT_SCHEDULE_IDLE_MINUTES", "0")
	n.Run("run").Want(0, "done")
}

func TestTheFirstIdleAgentTakesTheReview(t *testing.T) {
	n := newNight(t, "")
	n.Codex.Install()
	n.Claude.Use()
	n.Run("run").Want(0, "done")
	clitest.Equal(t, n.Jobs()[0].Agent, "codex")
}

func TestNowLiftsTheWindowAndTheIdleGateButNoCap(t *testing.T) {
	n := newNight(t, "agents: {claude: {budget: {max_runs_per_day: 1}}}")
	n.At("2026-03-02 07:00")
	n.Claude.Use()
	n.Run("run", "--now").Want(0, "done")
	n.edit("shop")
	n.refused("claude: daily budget spent (1/1 today)", "--now")
}

func TestACapLeavesOneSkippedJobADay(t *testing.T) {
	n := newNight(t, "agents: {claude: {budget: {max_runs_per_day: 2, max_runs_per_week: 3}}}\nreview: {slice_kb: 8}")
	n.addLarge("shop")
	n.hours(4)
	n.refused("claude: daily budget spent (2/2 today)")
	n.At("2026-03-03 00:00")
	n.hours(3)
	n.refused("claude: weekly budget spent (3/3 this week)")
	n.At("2026-03-08 05:00")
	n.Run("digest").Want(0)
	n.refused("claude: weekly budget spent (3/3 this week)")
	n.At("2026-03-09 00:00")
	n.hours(1)
	n.history("shop done", "shop done", "shop skipped budget", "shop done", "shop skipped budget", "shop skipped budget", "shop done")
}

func TestTheDailyCapsCountEveryTurn(t *testing.T) {
	t.Parallel()
	for setting, reason := range map[string]string{
		"max_turns_per_day: 1":     "daily turn cap reached (1/1; budget.max_turns_per_day)",
		"max_tokens_per_day: 1000": "daily token cap reached (1100/1000; budget.max_tokens_per_day)",
		"max_usd_per_day: 0.5":     "daily cost cap reached ($0.75/$0.50; budget.max_usd_per_day)",
	} {
		t.Run(setting, func(t *testing.T) {
			n := newNight(t, "budget: {"+setting+"}")
			usage := agent.Usage{InputTokens: 900, CachedTokens: 5000, OutputTokens: 200, CostUSD: 0.75}
			n.Claude.Next(clitest.Reply{Text: "No findings.", Usage: usage})
			n.Run("review", "shop").Want(0)
			n.edit("shop")
			n.refused(reason)
			n.At("2026-03-03 00:00")
			n.Run("run").Want(0, "done")
		})
	}
}

func TestThePersonKeepsTheirQuota(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name           string
		length         time.Duration
		used           float64
		resets, reason string
	}{
		{"under the reserve", 5 * time.Hour, 69, "2026-03-02 04:00", ""},
		{
			"at the reserve", 5 * time.Hour, 70, "2026-03-02 04:00",
			"claude: 70% of its 5-hour limit is used, and 30% is kept for you (reserve_percent); waits until 04:00",
		},
		{
			"at the weekly reserve", 7 * 24 * time.Hour, 80, "2026-03-04 12:00",
			"claude: 80% of its 7-day limit is used, and 30% is kept for you (reserve_percent); waits until Thu Mar 5 00:00",
		},
		{
			"closed in the morning", 5 * time.Hour, 40, "2026-03-02 08:30",
			"claude: 40% of its 5-hour limit is used, and it will not reset before your morning (08:00); waits until Tue Mar 3 00:00",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			n := newNight(t, "")
			n.At("2026-03-02 03:30")
			n.Claude.Next(clitest.Reply{Text: "No findings.", Quota: []agent.QuotaWindow{{Length: c.length, UsedPercent: c.used, ResetsAt: n.Time(c.resets)}}})
			n.Run("run").Want(0, "done")
			n.edit("shop")
			if c.reason != "" {
				n.refused(c.reason)
				n.At("2026-03-05 00:00")
			}
			n.Run("run").Want(0, "done")
		})
	}
}

func TestOneRunAtATime(t *testing.T) {
	n := newNight(t, "")
	first, release := n.hold()
	clitest.Equal(t, n.budget().Agents[0].RunsToday.Used, 1) // charged before it ends
	n.refused("another run is in progress", "--now")
	n.Run("run", "--json").Want(0, `"jobs": []`, `"gate": "lock"`)
	release()
	first.Wait().Want(0, "done")
	n.history("shop done")
}

func TestAnUnchangedProjectCostsNothing(t *testing.T) {
	n := newNight(t, "")
	n.Run("run").Want(0, "done")
	n.refused("every project is unchanged and covered")
}

func TestWithNoAgentTheLinksAreStillChecked(t *testing.T) {
	n := newNight(t, "")
	n.Write("shop/README.md", "[guide](guide.md)\n")
	n.Run("config", "set", "projects.shop.tasks", "code_review,dead_links").Want(0)
	n.Claude.Uninstall()
	n.Run("run").Want(6, "dead_links: done", "1 finding", "nothing more to do — claude: claude is not on PATH; install it")
}

func TestRunNeedsAProject(t *testing.T) {
	newWorld(t).Run("run").Want(2, "no project is configured; `nightshift init` adds one")
}
