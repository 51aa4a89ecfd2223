//go:build linux

package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"nightshift/internal/proc"
)

// agent is a shell that runs the lines on its stdin.
type agent struct {
	*proc.Process
	lines *proc.Lines
}

func startAgent(t *testing.T, box Box, script string) agent {
	t.Helper()
	return startSpec(t, box, proc.Spec{Path: "sh"}, script)
}

func startSpec(t *testing.T, box Box, spec proc.Spec, script string) agent {
	t.Helper()
	state := t.TempDir()
	a := follow(t, must(proc.Start(state, must(box.Wrap(spec, state)))))
	a.send(t, script)
	return a
}

func follow(t *testing.T, p *proc.Process) agent {
	t.Helper()
	a := agent{p, must(p.Lines(0))}
	t.Cleanup(func() { check(errors.Join(a.lines.Close(), p.Stop(0))) })
	return a
}

func (a agent) send(t *testing.T, script string) {
	t.Helper()
	for line := range strings.SplitSeq(script, "\n") {
		check(a.Write(t.Context(), []byte(line)))
	}
}

func (a agent) next(t *testing.T) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), soon)
	defer cancel()
	line, err := a.lines.Next(ctx)
	return string(line.Text), err
}

func (a agent) want(t *testing.T, want string) {
	t.Helper()
	if got, err := a.next(t); got != want || err != nil {
		t.Fatalf("got %q, %v; want %q\n%s", got, err, want, a.Stderr())
	}
}

func TestWrapConfinesAndKeepsTheEnvironment(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, off bool) {
		t.Helper()
		m := newMachine(t, "~/.ssh/id_ed25519")
		spec := proc.Spec{Path: "sh", Env: []string{"KEY=agent", "A=agent", "ALL_PROXY=theirs", "DBUS_SESSION_BUS_ADDRESS=bus"}}
		a := startSpec(t, m.box(off).With(Policy{Env: []string{"A=policy"}}), spec, `pwd
			echo "$KEY $A $ALL_PROXY$DBUS_SESSION_BUS_ADDRESS$(cat ~/.ssh/id_ed25519)"`)
		a.want(t, m.dir)
		a.want(t, "agent policy "+map[bool]string{true: "theirsbus" + secret}[off])
	})
}

func TestAgentAndItsProxyOutliveUs(t *testing.T) {
	t.Parallel()
	newMachine(t).box(false)
	state, model, other := t.TempDir(), server(t, "model"), server(t, "other")
	if output, err := exec.CommandContext(t.Context(), probe(), "as", "starter", state, model).CombinedOutput(); err == nil || len(output) > 0 {
		t.Fatalf("the starter was not killed: %v\n%s", err, output)
	}
	a := follow(t, must(proc.Adopt(state)))
	a.send(t, `"$PROBE" as get `+model+`; "$PROBE" as get `+other+` by-proxy; exit`)
	refused := []string{strings.TrimPrefix(other, "http://")}
	a.want(t, "model")
	a.want(t, "nightshift: "+Advice(refused))
	if _, err := a.next(t); !errors.Is(err, io.EOF) {
		t.Errorf("the keeper outlives the agent: %v", err)
	}
	if got := Refusals(state); !slices.Equal(got, refused) {
		t.Errorf("Refusals = %v", got)
	}
}

func TestBusyUnderWrap(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, off bool) {
		t.Helper()
		a := startAgent(t, newMachine(t).box(off), `mkfifo up; sleep 100 &
			(setsid sh -c 'sleep 100 & echo >up; wait' &); cat up`)
		if a.want(t, ""); a.Busy() {
			t.Error("the sandbox's own processes, a helper or an orphan count as a command")
		}
		a.send(t, `setsid sh -c 'echo; exec sleep 100'; :`)
		if a.want(t, ""); !a.Busy() {
			t.Error("a running command does not count")
		}
	})
}

func TestStopReachesTheAgentFirst(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	started, gone := watch(t, m.dir)
	// Tidying takes a while, which it would not get if bubblewrap died first.
	a := startAgent(t, m.box(false), `trap 'trap "" TERM; sleep 0.1; echo tidied; exit' TERM`+"\n"+strays+"wait")
	started()
	check(a.Stop(time.Hour))
	if a.want(t, "tidied"); !gone(atOnce) {
		t.Error("a process is left")
	}
}

func TestAgentDiesWithItsKeeper(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	started, gone := watch(t, m.dir)
	a := startAgent(t, m.box(false), strays)
	started()
	if check(syscall.Kill(a.PID, syscall.SIGKILL)); !gone(soon) {
		t.Error("a process is left")
	}
}

func TestAgentStoppedWhileStarting(t *testing.T) {
	t.Parallel()
	box := newMachine(t).box(false)
	for delay := range 15 {
		a := startAgent(t, box, ":")
		<-time.After(time.Duration(2*delay) * time.Millisecond) // any moment must do
		if check(a.Stop(time.Hour)); a.Alive() {
			t.Fatal("it is still alive")
		}
	}
}

func TestLifetimeHoldsForAnAgentThatSignalsItsGroup(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	box := m.box(false)
	a := startSpec(t, box, proc.Spec{Path: "sh", Lifetime: 500 * time.Millisecond}, "kill -s STOP 0")
	if _, err := a.next(t); !errors.Is(err, io.EOF) {
		t.Errorf("it did not end: %v", err)
	}
}

func TestWrapNamesAMissingProgram(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if _, err := m.box(false).Wrap(proc.Spec{Path: m.path("missing")}, m.state); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("error %v", err)
	}
}
