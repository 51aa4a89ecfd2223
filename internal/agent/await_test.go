package agent_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"nightshift/internal/agent"
)

const stall = 5 * time.Minute

// outcome names how a turn ended: by its failure's kind, or by its text.
func outcome(result agent.Result) string {
	if result.Failure != nil {
		return string(result.Failure.Kind)
	}
	return result.Text
}

// pass lets time go by in steps, each of which the watchdog has seen before the
// next. It returns early if the watchdog sets no new timer before ctx ends.
func pass(ctx context.Context, clock *clockwork.FakeClock, d time.Duration) {
	for ; d > 0 && clock.BlockUntilContext(ctx, 1) == nil; d -= time.Minute {
		clock.Advance(time.Minute)
	}
}

func TestAwait(t *testing.T) {
	for _, test := range []struct {
		name, script, want string
		tokens             int64
	}{
		{"a crash keeps the usage", "echo began spent; echo", "crashed", 7},
		{"a futile retry", "echo began spent futile" + idle, "auth", 7},
		{"permission is denied", `echo may-i; read -r allow; [ "$allow" = false ] && echo done`, "done", 0},
		{"a request of a process that has gone", "echo began may-i done", "done", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, c := startToy(t, test.script)
			result, err := agent.Await(t.Context(), clockwork.NewFakeClock(), c, agent.Limits{}, nil)
			must(t, err)
			if outcome(result) != test.want || result.Usage.OutputTokens != test.tokens {
				t.Errorf("got %s and %+v, want %s and %d tokens", outcome(result), result.Usage, test.want, test.tokens)
			}
		})
	}
}

func TestLimitsEndASilentTurnOnTime(t *testing.T) {
	start := time.Unix(1_800_000_000, 0)
	for want, limits := range map[string]agent.Limits{
		"stalled": {Stall: stall, Deadline: start.Add(time.Hour)},
		"timeout": {Stall: time.Hour, Deadline: start.Add(stall)},
	} {
		_, c := startToy(t, "echo spent"+idle)
		clock := clockwork.NewFakeClockAt(start)
		result, err := agent.Await(t.Context(), clock, c, limits, func(agent.Event) { go pass(t.Context(), clock, time.Hour) })
		must(t, err)
		if outcome(result) != want || result.Usage.OutputTokens != 7 || clock.Since(start) != stall {
			t.Errorf("got %s and %+v after %v, want %s after %v", outcome(result), result.Usage, clock.Since(start), want, stall)
		}
	}
}

func TestAnAgentThatKeepsPrintingIsLeftAlone(t *testing.T) {
	_, c := startToy(t, "for i in 1 2 3 4 5; do echo noise; read -r _; done; echo done")
	clock := clockwork.NewFakeClock()
	result, err := agent.Await(t.Context(), clock, c, agent.Limits{Stall: stall}, func(event agent.Event) {
		if _, ok := event.(agent.Text); ok {
			pass(t.Context(), clock, stall-time.Minute)
			must(t, c.Send(t.Context(), "go on"))
		}
	})
	must(t, err)
	if outcome(result) != "done" {
		t.Errorf("got %s, want done", outcome(result))
	}
}

func TestAdoptionAfterTheDeadline(t *testing.T) {
	for _, test := range []struct{ name, script, want string }{
		{"finished", "echo began futile done" + idle, "done"},
		{"still at work", "echo began" + idle, "timeout"},
		{"in mid-line", `printf 'began\ndon'` + idle, "timeout"},
		{"ended by its lifetime", "echo began", "timeout"},
	} {
		t.Run(test.name, func(t *testing.T) {
			a, c := startToy(t, test.script)
			_, err := c.Next(t.Context())
			must(t, errors.Join(err, c.Detach()))

			clock := clockwork.NewFakeClock()
			result, err := agent.Await(t.Context(), clock, a.attach(t, agent.Checkpoint{}), agent.Limits{Deadline: clock.Now()}, nil)
			must(t, err)
			if outcome(result) != test.want {
				t.Errorf("got %s, want %s", outcome(result), test.want)
			}
		})
	}
}

func TestCancellingIsNotTheAgentsFailure(t *testing.T) {
	a, c := startToy(t, "echo spent"+idle)
	ctx, cancel := context.WithCancel(t.Context())
	result, err := agent.Await(ctx, clockwork.NewFakeClock(), c, agent.Limits{Stall: stall}, func(agent.Event) { cancel() })
	if !errors.Is(err, context.Canceled) || result.Failure != nil || result.Usage.OutputTokens != 7 || !a.process(t).Alive() {
		t.Errorf("got %+v and %v; alive: %t", result, err, a.process(t).Alive())
	}
}
