//go:build linux || darwin

package proc

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestStartPassesExactlyTheSpec(t *testing.T) {
	t.Setenv("FORGE_TOKEN", "secret")
	spec := shellSpec(`printf '%s\n' "$0" "$1" "$2" "$GREETING" "${FORGE_TOKEN-unset}" "$(pwd -P)"`)
	spec.Args = append(spec.Args, "two words", "", `$(id) '"*`)
	spec.Env = append(spec.Env, "GREETING=good night")
	spec.Dir = must(filepath.EvalSymlinks(t.TempDir()))
	_, lines := start(t, spec)
	for _, want := range []string{"two words", "", `$(id) '"*`, "good night", "unset", spec.Dir} {
		wantLine(t, lines, want)
	}
}

func TestNilEnvInheritsNothing(t *testing.T) {
	t.Setenv("FORGE_TOKEN", "secret")
	spec := shellSpec(`echo "${FORGE_TOKEN-unset}"`)
	spec.Env = nil
	_, lines := start(t, spec)
	wantLine(t, lines, "unset")
}

func TestFilesArePrivateAndTheSessionIsNew(t *testing.T) {
	p, _ := start(t, roleSpec("idle"))
	for name, want := range map[string]os.FileMode{
		".": os.ModeDir | 0o700, stdinFile: os.ModeNamedPipe | 0o600, stdoutFile: 0o600, stderrFile: 0o600, identityFile: 0o600,
	} {
		if got := must(os.Stat(p.path(name))).Mode(); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
	if got := must(lookup(p.PID)).session; got != p.PID {
		t.Errorf("session = %d, want %d", got, p.PID)
	}
}

func TestOurDescriptorsAreNotInherited(t *testing.T) {
	dir := t.TempDir()
	reader, writer, err := os.Pipe()
	must(0, err)
	defer reader.Close()
	defer writer.Close()
	nightshift := child("relay", dir, `for fd in 3 4 5; do (: <&$fd) 2>/dev/null && echo "has $fd"; done; read -r line; echo "$line"`)
	nightshift.Stdin, nightshift.ExtraFiles = reader, []*os.File{reader, reader, reader}
	must(writer.WriteString("from our stdin\n"))
	must(0, nightshift.Run())

	p := must(Adopt(dir))
	lines := follow(t, p)
	must(0, p.Write(t.Context(), []byte("from the FIFO")))
	wantLine(t, lines, "from the FIFO")
}

func TestStartRefuses(t *testing.T) {
	tmp := t.TempDir()
	plain := filepath.Join(tmp, "plain")
	must(0, os.WriteFile(plain, nil, 0o644))
	for name, test := range map[string]struct {
		spec Spec
		want string
	}{
		"missing":        {Spec{Path: filepath.Join(tmp, "absent")}, "no such file"},
		"not on PATH":    {Spec{Path: "no-such-agent"}, "not found"},
		"not executable": {Spec{Path: plain}, "permission denied"},
		"a directory":    {Spec{Path: tmp}, "is a directory"},
		"missing Dir":    {Spec{Path: "sh", Dir: filepath.Join(tmp, "absent")}, "working directory"},
		"Dir is a file":  {Spec{Path: "sh", Dir: plain}, "working directory"},
		"spent lifetime": {Spec{Path: "sh", Lifetime: -1}, "lifetime"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "process")
			_, err := Start(dir, test.spec)
			if err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), test.spec.Path) {
				t.Errorf("Start: %v, want %q and the path", err, test.want)
			}
			if _, err := Adopt(dir); !errors.Is(err, os.ErrNotExist) {
				t.Errorf("Adopt: %v, want ErrNotExist", err)
			}
		})
	}
}

func TestFolderHoldsOneProcess(t *testing.T) {
	p, lines := start(t, roleSpec("echo"))
	if _, err := Start(p.dir, shellSpec("echo intruder")); !errors.Is(err, os.ErrExist) {
		t.Fatalf("second Start: %v, want ErrExist", err)
	}
	must(0, must(Adopt(p.dir)).Write(t.Context(), []byte("still here")))
	wantLine(t, lines, "still here")
}

// killedAfter runs a nightshift that dies after one step of Start.
func killedAfter(t *testing.T, step string) (dir string, launched Identity) {
	t.Helper()
	dir = t.TempDir()
	out, err := child("supervisor", dir, step).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Exited() {
		t.Fatalf("the supervisor was not killed: %v", err)
	}
	must(0, json.Unmarshal(out, &launched))
	return dir, launched
}

func TestKilledDuringStart(t *testing.T) {
	t.Run("before the record", func(t *testing.T) {
		dir, launched := killedAfter(t, "launch")
		await(t, "the launcher exits", func() bool { return !launched.Alive() })
		if _, err := Adopt(dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("Adopt: %v, want ErrNotExist", err)
		}
		wantLine(t, follow(t, must(Start(dir, shellSpec("echo again")))), "again")
	})
	t.Run("after the record", func(t *testing.T) {
		dir, _ := killedAfter(t, "save")
		wantEOF(t, follow(t, must(Adopt(dir))))
	})
	t.Run("after the program began", func(t *testing.T) {
		dir, launched := killedAfter(t, "release")
		p := must(Adopt(dir))
		lines := follow(t, p)
		must(0, p.Write(t.Context(), []byte("adopted")))
		wantLine(t, lines, "adopted")
		stop(t, p, patience)
		wantDead(t, launched)
	})
}

func TestTornRecordStillGivesTheTranscript(t *testing.T) {
	p, lines := start(t, shellSpec("echo kept"))
	wantLine(t, lines, "kept")
	must(0, os.Truncate(p.path(identityFile), 5))
	lines = follow(t, must(Adopt(p.dir)))
	wantLine(t, lines, "kept")
	wantEOF(t, lines)
}

func TestSpawn(t *testing.T) {
	log := filepath.Join(t.TempDir(), "logs", "daemon.log")
	for i := range 2 {
		must(0, Spawn("/bin/sh", []string{"-c", `read -r _; echo "$WORD"; echo done >&2`}, []string{"WORD=hello"}, log))
		want := strings.Repeat("hello\ndone\n", i+1)
		await(t, "the log is written", func() bool { return string(must(os.ReadFile(log))) == want })
	}
	if mode := must(os.Stat(log)).Mode(); mode != 0o600 {
		t.Errorf("the log has mode %v", mode)
	}
	if err := Spawn("/no/such/program", nil, nil, log); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("Spawn: %v, want ErrNotExist", err)
	}
}
