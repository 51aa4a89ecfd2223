package storetest

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"nightshift/internal/store"
)

func TestEveryTestGetsAnEmptyDatabase(t *testing.T) {
	for range 2 {
		Run(t, func(t *testing.T, db *store.Store) {
			project, err := db.SaveProject(t.Context(), store.Project{Path: t.TempDir()})
			if err != nil || project.ID != 1 {
				t.Errorf("the first project = %+v, %v; want id 1", project, err)
			}
		})
	}
}

func TestServerEndsWithAKilledTestBinary(t *testing.T) {
	const asChild = "STORETEST_CHILD"
	address := PostgresURL(t)
	if os.Getenv(asChild) != "" {
		fmt.Println(address)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1")
	_, _ = child.StdinPipe() // neither fails before Start
	stdout, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	_ = child.Process.Kill()
	_ = child.Wait()
	parsed, err := url.Parse(strings.TrimSpace(line))
	if err != nil || !parsed.Query().Has("host") {
		t.Fatalf("the child printed %q, want a URL", line)
	}

	// The supervisor removes the folder only after the server has ended.
	dir, deadline := parsed.Query().Get("host"), time.After(time.Minute)
	for poll := time.Tick(10 * time.Millisecond); ; <-poll {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("%s is still there", dir)
		default:
		}
	}
}
