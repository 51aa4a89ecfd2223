//go:build linux || darwin

package proc

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

func wantDead(t *testing.T, ids ...Identity) {
	t.Helper()
	for _, id := range ids {
		if id.Alive() {
			t.Errorf("process %d is still alive", id.PID)
			id.signal(syscall.SIGKILL)
		}
	}
}

func TestIdentity(t *testing.T) {
	self := must(Self())
	if !self.Alive() || self.PID != os.Getpid() {
		t.Errorf("Self() = %+v, alive: %v", self, self.Alive())
	}
	for _, id := range []Identity{{}, {PID: -1}, {PID: self.PID, Started: "earlier"}} {
		if id.Alive() {
			t.Errorf("%+v is alive", id)
		}
	}
}

func TestZombieIsNotAlive(t *testing.T) {
	cmd := child("idle")
	must(0, cmd.Start())
	defer cmd.Wait() //nolint:errcheck // it was killed
	id := must(identify(cmd.Process.Pid))
	must(0, cmd.Process.Kill())
	await(t, "the unreaped child counts as dead", func() bool { return !id.Alive() })
}

func TestStopEndsTheTree(t *testing.T) {
	for name, test := range map[string]struct {
		role      []string
		processes int
		grace     time.Duration
	}{
		"at once if all obey":        {[]string{"launcher", "agent", "idle"}, 3, time.Hour},
		"a process ignores SIGTERM":  {[]string{"stubborn"}, 1, 20 * time.Millisecond},
		"a command ignores SIGTERM":  {[]string{"launcher", "agent", "stubborn"}, 3, 20 * time.Millisecond},
		"a command became an orphan": {[]string{"launcher", "deserter", "stubborn"}, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			spec := roleSpec(test.role...)
			spec.Lifetime = time.Hour
			p, lines := start(t, spec)
			ids := append(announced(t, lines, test.processes), must(p.members(nil))...)
			stop(t, p, test.grace)
			wantDead(t, ids...)
			if _, err := lookup(p.PID); err == nil {
				t.Error("the process was not reaped")
			}
			if _, err := os.Stat(p.path(stdinFile)); !errors.Is(err, os.ErrNotExist) {
				t.Errorf("the FIFO remains: %v", err)
			}
		})
	}
}

func TestStopFindsTheOrphansOfAKilledAgent(t *testing.T) {
	p, lines := start(t, roleSpec("agent", "stubborn"))
	ids := announced(t, lines, 2)
	p.signal(syscall.SIGKILL)
	<-p.reaped
	stop(t, must(Adopt(p.dir)), 0)
	wantDead(t, ids...)
}

func TestStopWithoutTheTagFollowsParentsAndSessions(t *testing.T) {
	spec := shellSpec(`("$0" as stubborn &); exec "$0" as agent stubborn`)
	spec.Args = append(spec.Args, must(os.Executable()))
	p, lines := start(t, spec)
	ids := announced(t, lines, 3)
	stop(t, newProcess(p.dir, record{Identity: p.Identity}), 20*time.Millisecond)
	wantDead(t, ids...)
}

func TestStopOutrunsATreeThatKeepsForking(t *testing.T) {
	p, lines := start(t, shellSpec(`trap '' TERM; echo ready; for i in $(seq 300); do sleep 60 & done; wait`))
	wantLine(t, lines, "ready")
	stop(t, p, 5*time.Millisecond)
	wantDead(t, must(p.members(nil))...)
}

func TestStopLetsTheProcessCleanUp(t *testing.T) {
	p, lines := start(t, roleSpec("tidy"))
	announced(t, lines, 1)
	stop(t, p, patience)
	wantLine(t, lines, "tidied")
}

func TestStopSparesAReusedPID(t *testing.T) {
	stranger, lines := start(t, roleSpec("launcher", "idle"))
	ids := announced(t, lines, 2)
	stale := newProcess(t.TempDir(), record{Identity{stranger.PID, "earlier"}, newTag()})
	stop(t, stale, patience)
	if !ids[0].Alive() || !ids[1].Alive() {
		t.Error("Stop ended another tree")
	}
}

func TestStopSparesWhatTheProcessSpawned(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	p, lines := start(t, roleSpec("spawner", log))
	wantEOF(t, lines)
	var daemon Identity
	await(t, "the daemon runs", func() bool { return json.Unmarshal(must(os.ReadFile(log)), &daemon) == nil })
	defer daemon.signal(syscall.SIGKILL)
	stop(t, p, patience)
	if !daemon.Alive() {
		t.Error("Stop ended the daemon")
	}
}

func TestBusy(t *testing.T) {
	spec := roleSpec("launcher", "idle")
	spec.Lifetime = time.Hour
	quiet, lines := start(t, spec)
	announced(t, lines, 2)
	if quiet.Busy() {
		t.Error("a launcher's child or the fuse counts as a command")
	}

	p, lines := start(t, roleSpec("launcher", "agent", "idle"))
	ids := announced(t, lines, 3)
	if !p.Busy() {
		t.Error("a running command does not count")
	}
	for _, id := range ids {
		if must(lookup(id.PID)).session != p.PID {
			id.signal(syscall.SIGKILL)
		}
	}
	await(t, "a finished command stops counting", func() bool { return !p.Busy() })
}

func TestFuse(t *testing.T) {
	t.Parallel()
	light := func(spec Spec, lifetime time.Duration) (*Process, *Lines) {
		spec.Lifetime = lifetime
		return start(t, spec)
	}
	obedient, lines := light(shellSpec(`trap 'echo asked; exit' TERM; sleep 60 & wait`), time.Second)
	deaf, _ := light(roleSpec("stubborn"), time.Second)
	finished, _ := light(shellSpec(`sleep 60 &`), time.Hour)
	lasting, _ := light(roleSpec("idle"), time.Hour)
	doomed := map[string]*Process{"an obedient process": obedient, "a deaf process": deaf, "a finished process": finished}
	if runtime.GOOS == "linux" { // elsewhere the fuse reaches the process group only
		doomed["an agent's command"], _ = light(roleSpec("agent", "stubborn"), time.Second)
	}

	wantLine(t, lines, "asked")
	for name, p := range doomed {
		await(t, "nothing is left of "+name, func() bool { return len(must(p.members([]Identity{p.Identity}))) == 0 })
	}
	if !lasting.Alive() {
		t.Error("a fuse blew early")
	}
}

func BenchmarkStartAndStop(b *testing.B) {
	spec := shellSpec("echo ready; read -r _")
	spec.Lifetime = time.Hour
	for b.Loop() {
		p := must(Start(b.TempDir(), spec))
		lines := must(p.Lines(0))
		next(b, lines)
		lines.Close()
		stop(b, p, time.Minute)
	}
}
