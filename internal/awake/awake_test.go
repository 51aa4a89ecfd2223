//go:build unix

package awake

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "hold" {
		Hold(context.Background())
		time.Sleep(time.Minute)
		return
	}
	os.Exit(m.Run())
}

// standIns makes these shell scripts the only programs on PATH.
func standIns(t *testing.T, scripts map[string]string) {
	t.Helper()
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
}

// holding installs holders that run prelude, report their arguments and run the
// last of them. The report is a FIFO, so it ends when the holder does.
func holding(t *testing.T, prelude string) (await func() (args string, report io.Reader)) {
	t.Helper()
	fifo := filepath.Join(t.TempDir(), "report")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("REPORT", fifo)
	script := prelude + `
[ "$1" = --help ] && exit
exec 3>"$REPORT"; echo "$*" >&3; shift $(($# - 1)); exec "$1"`
	standIns(t, map[string]string{"systemd-inhibit": script, "caffeinate": script})
	return func() (string, io.Reader) {
		file, err := os.Open(fifo)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		_ = file.SetReadDeadline(time.Now().Add(30 * time.Second)) // macOS has none for FIFOs
		args, _ := bufio.NewReader(file).ReadString('\n')
		return strings.TrimSpace(args), file
	}
}

func wantEnded(t *testing.T, report io.Reader) {
	t.Helper()
	if _, err := io.ReadAll(report); err != nil {
		t.Errorf("the holder is still running: %v", err)
	}
}

func TestHolders(t *testing.T) {
	const inhibit = "--who=nightshift --why=Coding agents are at work "
	for name, test := range map[string]struct{ goos, prelude, want string }{
		"macOS":            {"darwin", "", "-i -s cat"},
		"older systemd":    {"linux", "", inhibit + "--what=sleep cat"},
		"newer systemd":    {"linux", `[ "$1" = --help ] && echo "  --no-ask-password"`, inhibit + "--no-ask-password --what=sleep cat"},
		"no login session": {"linux", `case $* in *=sleep*) exit 1; esac`, inhibit + "--what=idle cat"},
	} {
		t.Run(name, func(t *testing.T) {
			await := holding(t, test.prelude)
			ctx, cancel := context.WithCancel(t.Context())
			go hold(ctx, test.goos)
			args, report := await()
			if args != test.want {
				t.Errorf("arguments = %q, want %q", args, test.want)
			}
			cancel()
			wantEnded(t, report)
		})
	}
}

func TestReleaseEndsTheHolder(t *testing.T) {
	await := holding(t, "")
	release := Hold(t.Context())
	_, report := await()
	release()
	release()
	wantEnded(t, report)
}

func TestHolderEndsWhenWeAreKilled(t *testing.T) {
	await := holding(t, "")
	nightshift := exec.CommandContext(t.Context(), os.Args[0], "hold")
	if err := nightshift.Start(); err != nil {
		t.Fatal(err)
	}
	_, report := await()
	if err := nightshift.Process.Kill(); err != nil || nightshift.Wait() == nil {
		t.Fatalf("the process was not killed: %v", err)
	}
	wantEnded(t, report)
}

func TestHoldGivesUpWithoutTools(t *testing.T) {
	standIns(t, nil)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	hold(ctx, "linux")
	if ctx.Err() != nil {
		t.Error("hold kept trying")
	}
}

func BenchmarkHold(b *testing.B) {
	b.Setenv("PATH", b.TempDir())
	for b.Loop() {
		Hold(b.Context())()
	}
}
