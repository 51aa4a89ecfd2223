//go:build linux || darwin

package proc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// roles are what the test binary does when it is relaunched as a child.
var roles = map[string]func(args []string){
	"echo": func([]string) { must(io.Copy(os.Stdout, os.Stdin)) },
	"idle": func([]string) { idle() },
	"stubborn": func([]string) {
		signal.Ignore(syscall.SIGTERM)
		idle()
	},
	"tidy": func([]string) {
		terminated := make(chan os.Signal, 1)
		signal.Notify(terminated, syscall.SIGTERM)
		announce()
		<-terminated
		fmt.Printf("%s", must(child("say", "tidied").Output()))
	},
	"say": func(args []string) { fmt.Println(args[0]) },
	"long-line": func([]string) {
		megabyte := bytes.Repeat([]byte("x"), 1<<20)
		for range 70 {
			must(os.Stdout.Write(megabyte))
		}
		fmt.Print("\nresult\n")
	},
	// These three start the role in args. A launcher keeps it in its session. An
	// agent gives it a new one and an empty environment, and so does a deserter,
	// which then exits.
	"launcher": func(args []string) { parent(child(args...), idle) },
	"agent":    func(args []string) { parent(isolated(child(args...)), idle) },
	"deserter": func(args []string) { parent(isolated(child(args...)), func() {}) },
	// supervisor is a nightshift that starts "echo" and is then killed, after
	// the step of Start that args names.
	"supervisor": func(args []string) {
		p := newProcess(args[0], record{Tag: newTag()})
		gate := must(p.launch(roleSpec("echo")))
		if args[1] != "launch" {
			must(0, p.save())
		}
		if args[1] == "release" {
			must(gate.WriteString("\n"))
		}
		must(0, json.NewEncoder(os.Stdout).Encode(p.Identity))
		must(0, syscall.Kill(os.Getpid(), syscall.SIGKILL))
		select {}
	},
	"relay": func(args []string) {
		must(Start(args[0], shellSpec(args[1])))
	},
	"spawner": func(args []string) {
		daemon := roleSpec("idle")
		must(0, Spawn(daemon.Path, daemon.Args, nil, args[0]))
	},
	"clock": func([]string) {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			time.Sleep(must(time.ParseDuration(input.Text())))
			fmt.Println(time.Now().UnixNano())
		}
	},
}

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "as" {
		roles[os.Args[2]](os.Args[3:])
		syscall.Exit(0) // skips the race detector's pause
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func announce() { must(0, json.NewEncoder(os.Stdout).Encode(must(Self()))) }

func idle() {
	announce()
	time.Sleep(time.Minute)
}

func child(role ...string) *exec.Cmd {
	spec := roleSpec(role...)
	return exec.CommandContext(context.Background(), spec.Path, spec.Args...)
}

func isolated(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if runtime.GOOS == "linux" { // elsewhere the tag is in the environment
		cmd.Env = []string{}
	}
	return cmd
}

func parent(cmd *exec.Cmd, then func()) {
	cmd.Stdout = os.Stdout
	must(0, cmd.Start())
	then()
}

func roleSpec(role ...string) Spec {
	return Spec{Path: must(os.Executable()), Args: append([]string{"as"}, role...)}
}

func shellSpec(script string) Spec {
	return Spec{Path: "sh", Args: []string{"-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

// start runs spec until the test ends, and opens its transcript.
func start(tb testing.TB, spec Spec) (*Process, *Lines) {
	tb.Helper()
	p, err := Start(filepath.Join(tb.TempDir(), "a process"), spec)
	if err != nil {
		tb.Fatal(err)
	}
	return p, follow(tb, p)
}

func follow(tb testing.TB, p *Process) *Lines {
	tb.Helper()
	lines := must(p.Lines(0))
	tb.Cleanup(func() {
		lines.Close()
		stop(tb, p, 0)
	})
	return lines
}

func stop(tb testing.TB, p *Process, grace time.Duration) {
	tb.Helper()
	if err := p.Stop(grace); err != nil {
		tb.Error(err)
	}
}

const patience = 30 * time.Second

func next(tb testing.TB, lines *Lines) Line {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	defer cancel()
	line, err := lines.Next(ctx)
	if err != nil {
		tb.Fatalf("Next: %v; stderr: %s", err, lines.process.Stderr())
	}
	return line
}

func wantLine(t *testing.T, lines *Lines, want string) Line {
	t.Helper()
	line := next(t, lines)
	if string(line.Text) != want {
		t.Fatalf("line = %.80q, want %.80q", line.Text, want)
	}
	return line
}

// announced waits for n processes to say who they are.
func announced(tb testing.TB, lines *Lines, n int) []Identity {
	tb.Helper()
	ids := make([]Identity, n)
	for i := range ids {
		must(0, json.Unmarshal(next(tb, lines).Text, &ids[i]))
	}
	return ids
}

// await polls for what has no event to wait on: the fate of another's child.
func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	poll, timeout := time.Tick(2*time.Millisecond), time.After(patience)
	for !happened() {
		select {
		case <-poll:
		case <-timeout:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
