package agenttest

import (
	"errors"
	"os/exec"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"nightshift/internal/agent"
	"nightshift/internal/sandbox"
	"nightshift/internal/testkit/realagent"
	"nightshift/internal/testkit/sandboxtest"
	"nightshift/internal/testkit/scriptedmodel"
)

// BenchmarkTurn compares a read-only and a confined turn, from Start to Close, with
// the CLI run by hand with bareArgs. They take turns, so that both meet the same load.
func BenchmarkTurn(b *testing.B, subject Subject, bareArgs ...string) {
	b.Helper()
	model := scriptedmodel.Start(b, scriptedmodel.Script{{Steps: []step{{Text: "Hello."}}}})
	person := realagent.New(b, model.URL)
	a := subject.New(agent.Settings{Environ: person.Environ, Home: b.TempDir()})
	path, err := a.Locate()
	if err != nil {
		b.Fatal(err)
	}
	dir := b.TempDir()
	box := sandboxtest.With(b, sandbox.Options{Environ: person.Environ}).Box(sandbox.Policy{Dir: dir, Writable: []string{dir}})
	ways := []struct {
		name  string
		run   func() error
		spent time.Duration
		size  int
	}{
		{name: "bare", run: func() error {
			cmd := exec.CommandContext(b.Context(), path, bareArgs...)
			cmd.Dir, cmd.Env = dir, person.Environ
			return cmd.Run()
		}},
		{name: "confined", run: func() error {
			within := &agent.Confinement{Box: box, StateDir: b.TempDir()}
			return oneTurn(b, a, agent.Options{Access: agent.Confined, Confinement: within, ProcessDir: b.TempDir(), Lifetime: patience})
		}},
		{name: "read-only", run: func() error {
			return oneTurn(b, a, agent.Options{Dir: dir, ProcessDir: b.TempDir(), Lifetime: patience})
		}},
	}
	round := func() {
		for i := range ways {
			start := time.Now()
			if err := ways[i].run(); err != nil {
				b.Fatal(ways[i].name, err)
			}
			ways[i].spent += time.Since(start)
			requests := model.Requests()
			ways[i].size = requests[len(requests)-1].Size
		}
	}
	round() // a CLI's first run sets its folder up
	for i := range ways {
		ways[i].spent = 0
	}
	for b.Loop() {
		round()
	}
	for _, way := range ways {
		b.ReportMetric(float64(way.spent.Milliseconds())/float64(b.N), way.name+"-ms")
		b.ReportMetric(float64(way.size), way.name+"-request-bytes")
	}
}

func oneTurn(b *testing.B, a agent.Agent, opts agent.Options) (err error) {
	b.Helper()
	c, err := a.Start(b.Context(), opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := c.Send(b.Context(), "hello"); err != nil {
		return err
	}
	result, err := agent.Await(b.Context(), clockwork.NewRealClock(), c, agent.Limits{Stall: patience}, nil)
	if result.Failure != nil {
		return result.Failure
	}
	return err
}
