package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// stuckPlay waits for text that never shows, beside a daemon of the server's.
// The function returns once Chromium has the page.
func stuckPlay(t *testing.T, off bool) (played, func()) {
	t.Helper()
	play := newPlay(t, nil, Step{expectText, "", "never"})
	play.Options.Off = off
	play.Request.Server = `setsid tail -f /dev/null & "$` + selfVariable + `" play-server`
	fifo := filepath.Join(play.Project, "visited")
	must(t, syscall.Mkfifo(fifo, 0o600))
	visited, err := os.OpenFile(fifo, os.O_RDWR, 0)
	must(t, err)
	t.Cleanup(func() { visited.Close() })
	return play, func() {
		must(t, visited.SetReadDeadline(time.Now().Add(2*time.Minute)))
		_, err := visited.Read(make([]byte, 1))
		must(t, err)
		if running := strings.Join(workingIn(play.Project), " "); !strings.Contains(running, "tail") || !strings.Contains(running, "chrom") {
			t.Errorf("only these are seen to run: %s", running)
		}
	}
}

// workingIn names the processes whose working directory is dir.
func workingIn(dir string) (names []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if cwd, _ := os.Readlink(process + "/cwd"); cwd == dir {
			name, _ := os.ReadFile(process + "/comm")
			names = append(names, strings.TrimSpace(string(name)))
		}
	}
	return names
}

func TestCancelLeavesNothingWithTheSandboxOff(t *testing.T) {
	t.Parallel()
	play, awaitVisit := stuckPlay(t, true)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := play.run(ctx, time.Hour)
		ended <- err
	}()
	awaitVisit()
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	if left := workingIn(play.Project); left != nil {
		t.Errorf("still running: %v", left)
	}
}

func TestKillLeavesNothing(t *testing.T) {
	t.Parallel()
	play, awaitVisit := stuckPlay(t, false)
	encoded, err := json.Marshal(play)
	must(t, err)
	nightshift := exec.CommandContext(t.Context(), os.Args[0], "play-nightshift")
	nightshift.Stdin = bytes.NewReader(encoded)
	must(t, nightshift.Start())
	awaitVisit()
	must(t, nightshift.Process.Kill())
	_ = nightshift.Wait()

	// Nothing announces the end of processes that are not our children.
	tick, giveUp := time.Tick(10*time.Millisecond), time.After(time.Minute)
	for workingIn(play.Project) != nil {
		select {
		case <-tick:
		case <-giveUp:
			t.Fatalf("still running: %v", workingIn(play.Project))
		}
	}
}
