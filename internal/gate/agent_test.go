package gate_test

import (
	"testing"
	"time"

	"nightshift/internal/agent"
	"nightshift/internal/gate"
)

const session, week = 5 * time.Hour, 7 * 24 * time.Hour

func TestLimitThatResetsInsideTheWindow(t *testing.T) {
	eachNight(t, "", func(n *night) {
		n.out("claude", agent.OutOfQuota, "Mar 4 04:00")
		n.at("Mar 4 03:00")
		n.db = n.database.Open(n) // a restart
		for _, req := range []gate.Request{scheduled, typed, {Scheduled: true, Charged: true}} {
			n.expect(req, "quota until Mar 4 04:00: claude is out")
		}
		n.Mode.Now = true
		n.expect(scheduled, "quota until Mar 4 04:00: claude is out")
		n.Mode.Now = false
		n.at("Mar 4 04:00")
		n.expect(scheduled, "claude")
	})
}

func TestLimitThatResetsAfterTheWindow(t *testing.T) {
	eachNight(t, "", func(n *night) {
		n.out("claude", agent.OutOfQuota, "Mar 4 06:30") // 05:30 in UTC
		n.expect(scheduled, "quota until Mar 5 00:00: claude is out")
		n.out("claude", agent.OutOfQuota, "Mar 4 07:00")
		n.expect(scheduled, "quota until Mar 5 00:00: claude is out")
		n.expect(typed, "quota until Mar 4 07:00: claude is out")
		n.at("Mar 4 07:00")
		n.expect(scheduled, "window until Mar 5 00:00: outside configured windows (00:00-06:00)")
		n.at("Mar 5 00:00")
		n.expect(scheduled, "claude")
	})
}

func TestTypedCommandTriesALoginOrNetworkOnceMore(t *testing.T) {
	eachNight(t, "", func(n *night) {
		for _, cause := range []agent.FailureKind{agent.Auth, agent.Unavailable} {
			n.out("claude", cause, "Mar 4 01:30")
			closed := string(cause) + " until Mar 4 01:30: claude is out"
			n.Mode = gate.Mode{}
			n.expect(scheduled, closed)
			n.expect(typed, "claude")
			n.Mode = gate.Mode{Now: true, Attended: true}
			n.expect(scheduled, "claude")
			n.expect(gate.Request{Tried: []string{"claude"}}, closed)
		}
	})
}

func TestWorkMovesToAnotherAgentOrWaitsForTheFirstToReturn(t *testing.T) {
	eachNight(t, "", func(n *night) {
		n.codex.missing = false
		n.out("claude", agent.OutOfQuota, "Mar 4 04:00")
		n.expect(scheduled, "codex")
		n.expect(gate.Request{Scheduled: true, Agent: "claude"}, "quota until Mar 4 04:00: claude is out")
		n.out("codex", agent.Unavailable, "Mar 4 01:15")
		n.expect(scheduled, "unavailable until Mar 4 01:15: claude is out; codex is out")
	})
}

func TestReserve(t *testing.T) {
	eachNight(t, "", func(n *night) {
		n.used("claude", week, 69.9, "Mar 6 03:00")
		n.expect(scheduled, "claude")
		n.used("claude", session, 70, "Mar 4 02:00")
		n.expect(typed, "reserve until Mar 4 02:00: claude: 70% of its 5-hour limit is used, and 30% is kept for you (reserve_percent)")
		n.used("claude", week, 80, "Mar 6 03:00")
		n.Mode.Now = true
		n.expect(scheduled, "reserve until Mar 6 03:00: claude: 80% of its 7-day limit is used, and 30% is kept for you (reserve_percent)")
		n.at("Mar 6 03:00")
		n.expect(scheduled, "claude")
	})
}

func TestMorning(t *testing.T) {
	eachNight(t, "", func(n *night) {
		n.at("Mar 4 04:00")
		n.used("claude", week, 60, "Mar 6 03:00")
		n.used("claude", session, 60, "Mar 4 08:00")
		n.expect(scheduled, "claude")
		n.used("claude", session, 19, "Mar 4 08:01")
		n.expect(scheduled, "claude")
		n.used("claude", session, 20, "Mar 4 08:01")
		const reason = "claude: 20% of its 5-hour limit is used, and it will not reset before your morning (08:00)"
		n.expect(scheduled, "morning until Mar 5 00:00: "+reason)
		n.expect(typed, "morning until Mar 4 08:01: "+reason)
		n.Mode.Attended = true
		n.expect(typed, "claude, but "+reason)
	})
}

func TestPersonWhoIsWatchingGetsTheBestAgentLeftAndAWarning(t *testing.T) {
	eachNight(t, "", func(n *night) {
		const reserve = "codex: 90% of its 7-day limit is used, and 30% is kept for you (reserve_percent)"
		n.codex.missing, n.Mode.Attended = false, true
		n.out("claude", agent.OutOfQuota, "Mar 4 04:00")
		n.expect(typed, "codex")
		n.used("codex", week, 90, "Mar 6 03:00")
		n.expect(typed, "codex, but "+reserve)

		n.out("codex", agent.OutOfQuota, "Mar 4 05:00")
		n.expect(gate.Request{Tried: []string{"codex"}}, "claude, but claude is out")
		n.expect(gate.Request{Tried: []string{"codex", "claude"}}, "quota until Mar 4 04:00: claude is out; codex is out")
	})
}
