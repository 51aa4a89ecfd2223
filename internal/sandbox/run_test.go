//go:build linux

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestRun(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, off bool) {
		t.Helper()
		m := newMachine(t, "state/trees/work/sub/file")
		box, log := m.box(off).With(Policy{Env: []string{"A=policy", "B=policy"}}), m.path("logs/log")
		write(log, "earlier\n", 0o600)
		result := must(box.Run(t.Context(), Command{
			Script: `cat; pwd; echo "$A $B" >&2; printf '%s|' "$@" >/dev/stdout; exit 3`,
			Args:   []string{"$(id) *", "", "--x\xff"}, Dir: "sub", Env: []string{"B=command"}, Log: log,
		}))
		want := "earlier\n" + m.dir + "/sub\npolicy command\n$(id) *||--x\xff|"
		if got := string(must(os.ReadFile(log))); got != want || result.ExitCode != 3 || result.TimedOut || result.Took <= 0 {
			t.Errorf("%+v, log %q, want %q", result, got, want)
		}
		for script, want := range map[string]int{"kill -s KILL $$": 137, "exit 125": 125, "no-such-program": 127} {
			if result, _ := run(t, box, script); result.ExitCode != want {
				t.Errorf("%s: exit %d, want %d", script, result.ExitCode, want)
			}
		}
		for _, dir := range []string{"..", "/", "missing"} {
			if _, err := box.Run(t.Context(), Command{Dir: dir}); err == nil {
				t.Errorf("ran in %q", dir)
			}
		}
		if _, err := box.With(Policy{Writable: []string{"relative"}}).Run(t.Context(), Command{}); err == nil {
			t.Error("a relative path was accepted")
		}
	})
}

// strays starts processes that try to outlive a script. Each holds the FIFO
// "alive" open, so its reader sees the end only when all are dead.
const strays = `exec 9>alive
sleep 100 &
setsid sleep 100 &
(setsid sh -c 'env -i sleep 100 &' &)
echo started >&9
`

// watch returns functions that wait until the strays have started, and that
// report whether all of them have gone, now or within the given time.
func watch(t *testing.T, dir string) (started func(), gone func(time.Duration) bool) {
	t.Helper()
	check(syscall.Mkfifo(dir+"/alive", 0o600))
	fifo := must(os.OpenFile(dir+"/alive", os.O_RDONLY|syscall.O_NONBLOCK, 0))
	t.Cleanup(func() { fifo.Close() })
	// Until a script has opened it, only this keeps the reader from seeing the end.
	placeholder := must(os.OpenFile(dir+"/alive", os.O_WRONLY, 0))
	started = func() {
		check(fifo.SetReadDeadline(time.Now().Add(time.Minute)))
		must(bufio.NewReader(fifo).ReadString('\n'))
		syscall.ForkLock.Lock() // no child of another test is between fork and exec
		defer syscall.ForkLock.Unlock()
		placeholder.Close()
	}
	return started, func(limit time.Duration) bool {
		check(fifo.SetReadDeadline(time.Now().Add(limit)))
		_, err := io.ReadAll(fifo)
		return err == nil
	}
}

const (
	atOnce = 200 * time.Millisecond
	soon   = 20 * time.Second
)

func TestNoProcessIsLeft(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, off bool) {
		t.Helper()
		t.Run("exit", func(t *testing.T) {
			m := newMachine(t)
			started, gone := watch(t, m.dir)
			wantOutput(t, m.box(off), "", strays)
			if started(); !gone(atOnce) {
				t.Error("a process is left")
			}
		})
		t.Run("cancel, with SIGTERM ignored", func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			started, gone := watch(t, m.dir)
			box := m.box(off)
			ctx, cancel := context.WithCancel(t.Context())
			go func() { started(); cancel() }()
			result, err := box.Run(ctx, Command{Script: "trap '' TERM\n" + strays + "wait"})
			if !errors.Is(err, context.Canceled) || result.TimedOut || !gone(atOnce) {
				t.Errorf("%+v, %v, or a process is left", result, err)
			}
		})
		t.Run("timeout", func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			started, gone := watch(t, m.dir)
			result := must(m.box(off).Run(t.Context(), Command{Script: "trap 'touch tidied; exit 0' TERM\n" + strays + "wait", Timeout: 2 * time.Second}))
			if started(); !result.TimedOut || result.ExitCode != exitTimedOut || !exists(m.dir+"/tidied") || !gone(atOnce) {
				t.Errorf("%+v, or SIGTERM did not come first, or a process is left", result)
			}
		})
		t.Run("timeout while starting", func(t *testing.T) {
			if result := must(newMachine(t).box(off).Run(t.Context(), Command{Script: "sleep 100", Timeout: 1})); !result.TimedOut {
				t.Errorf("%+v", result)
			}
		})
		t.Run("caller killed", func(t *testing.T) {
			m := newMachine(t)
			m.box(off)
			started, gone := watch(t, m.dir)
			caller := exec.CommandContext(t.Context(), probe(), "as", "caller", map[bool]string{true: "off", false: "on"}[off], m.dir, strays+"wait")
			check(caller.Start())
			started()
			check(caller.Process.Kill())
			if _ = caller.Wait(); !gone(soon) {
				t.Error("a process is left")
			}
		})
	})
}

func TestAProcessThatHidesIsEndedOnlyByTheSandbox(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, off bool) {
		t.Helper()
		m := newMachine(t)
		started, gone := watch(t, m.dir)
		// It leaves the session, its parent and proc's tag behind.
		wantOutput(t, m.box(off), "", `exec 9>alive; mkfifo hidden
			(setsid prlimit --locks=1: sh -c 'echo $$ >hidden; exec sleep 100' >/dev/null 2>&1 &)
			cat hidden >pid; echo started >&9`)
		if started(); gone(atOnce) == off {
			t.Errorf("gone: %v", off)
		} else if off {
			var pid int
			must(fmt.Sscan(string(must(os.ReadFile(m.dir+"/pid"))), &pid))
			check(syscall.Kill(pid, syscall.SIGKILL))
		}
	})
}

func server(t *testing.T, answer string) string {
	t.Helper()
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, answer) }))
	t.Cleanup(s.Close)
	return s.URL
}

func TestNetwork(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	model, other := server(t, "model"), server(t, "other")
	byName := strings.Replace(model, "127.0.0.1", "localhost", 1)
	box := m.box(false).With(Policy{Endpoints: []string{model + "/v1", byName, model}})
	wantOutput(t, box, "model\nmodel\nmodel", `"$PROBE" as get "$1" && "$PROBE" as get "$2" && "$PROBE" as get "$1" by-proxy`, model, byName)

	result, output := run(t, box, `"$PROBE" as get "$1" by-proxy; "$PROBE" as get "$1" by-proxy`, other)
	host := strings.TrimPrefix(other, "http://")
	if !slices.Equal(result.Refused, []string{host}) || strings.Count(output, Advice(result.Refused)) != 3 || !strings.Contains(output, "sandbox_domains") {
		t.Errorf("refused %v, output:\n%s", result.Refused, output)
	}
	m.domains = result.Refused
	wantOutput(t, m.box(false), "other", `"$PROBE" as get "$1"`, other)

	m.domains = []string{"not a host"}
	if _, err := m.sandbox(false).Box(Policy{}).Run(t.Context(), Command{}); err == nil || !strings.Contains(err.Error(), "sandbox_domains") {
		t.Errorf("a bad setting: %v", err)
	}
}

func TestPersonsProxyAndMirrorAreUsed(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	mirror := server(t, "mirror")
	write(m.path("~/.npmrc"), "registry="+mirror+"\n//registry.example.org/:_authToken="+secret, 0o600)
	write(m.path("~/certs/ca.pem"), "authority", 0o600)
	write(m.path("~/.cargo/config.toml"), "[source.crates-io]\nreplace-with='m'\n[source.m]\nregistry='sparse+"+mirror+"/'", 0o600)
	m.environ = append(m.environ, "SSL_CERT_FILE="+m.path("~/certs/ca.pem"), "http_proxy="+server(t, "their proxy"))
	wantOutput(t, m.box(false), "", `! "$PROBE" as get "$1" >/dev/null`, mirror)

	box := m.box(false).With(Stack(m.path("state/cache")))
	wantOutput(t, box, "registry="+mirror+"\nmirror\nauthority", `cat ~/.npmrc; "$PROBE" as get "$1"; cat "$SSL_CERT_FILE"`, mirror)
	wantOutput(t, box, `registry = "sparse+`+mirror+`/"`, `grep ^registry "$CARGO_HOME/config.toml"`)
	// An address needs no look-up, and only their proxy is ever dialled for it.
	wantOutput(t, box.With(Policy{Endpoints: []string{"http://192.0.2.1"}}), "their proxy", `"$PROBE" as get http://192.0.2.1`)
}

func TestReadyNamesTheCure(t *testing.T) {
	m := newMachine(t)
	m.script("broken/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
	for path, want := range map[string]string{"empty": "install the package bubblewrap", "broken": "uid map: Permission denied"} {
		m.environ = []string{"PATH=" + m.path(path)}
		err := m.sandbox(false).Ready(t.Context())
		if !errors.As(err, new(*UnavailableError)) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "`sandbox: off`") {
			t.Errorf("%s: %v", path, err)
		}
		if _, err := m.sandbox(false).Box(Policy{}).Run(t.Context(), Command{}); err == nil {
			t.Errorf("%s: a command ran", path)
		}
		if err := m.sandbox(true).Ready(t.Context()); err != nil {
			t.Errorf("off: %v", err)
		}
	}
	for setting, want := range map[string]string{
		"kernel.apparmor_restrict_unprivileged_userns=1": "AppArmor", "user.max_user_namespaces=0": "sysctl user.max", "other=1": "container",
	} {
		if got := cure("", func(name string) string { return environment{}.with(setting)[name] }); !strings.Contains(got, want) {
			t.Errorf("%s: %s", setting, got)
		}
	}
}

// BenchmarkRun compares an empty command with bubblewrap alone, which builds the
// same namespaces and mounts.
func BenchmarkRun(b *testing.B) {
	m := newMachine(b)
	m.environ = os.Environ()
	for name, off := range map[string]bool{"on": false, "off": true} {
		box := m.box(off).With(Stack(m.path("state/cache")))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(box.Run(b.Context(), Command{Script: ":"}))
			}
		})
	}
	box := m.box(false).With(Stack(m.path("state/cache")))
	c := must(box.sandbox.newCell(box.policy))
	b.Run("bubblewrap", func(b *testing.B) {
		args := slices.Concat([]string{"--unshare-all", "--as-pid-1"}, c.mountOptions(), []string{"/bin/sh", "-c", ":"})
		for b.Loop() {
			check(exec.CommandContext(b.Context(), c.Launcher, args...).Run())
		}
	})
}

func TestLogIsCapped(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	log := m.path("log")
	must(m.box(false).Run(t.Context(), Command{Script: "echo first; head -c 70000000 /dev/zero; echo last", Log: log}))
	got := string(must(os.ReadFile(log)))
	if len(got) > logHead+logTail+100 || !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last\n") {
		t.Errorf("the log has %d bytes, from %q to %q", len(got), got[:6], got[len(got)-5:])
	}
	if _, err := m.box(false).Run(t.Context(), Command{Script: "head -c 1000000 /dev/zero", Log: "/dev/full"}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("on a full disk: %v", err)
	}
}
