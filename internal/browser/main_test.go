package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nightshift/internal/sandbox"
)

// The test binary also plays a dev server, and a nightshift that gets killed.
func TestMain(m *testing.M) {
	sandbox.Main()
	Main()
	switch os.Args[len(os.Args)-1] {
	case "play-server":
		fmt.Println(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(serveOrSignal)))
	case "play-nightshift":
		var play played
		if json.NewDecoder(os.Stdin).Decode(&play) == nil {
			fmt.Println(play.run(context.Background(), time.Hour))
		}
	default:
		os.Exit(m.Run())
	}
}

// serveOrSignal tells the test, through a FIFO, that Chromium has the page.
func serveOrSignal(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(r.UserAgent(), "Chrome") && r.URL.Path == "/" {
		_ = os.WriteFile("visited", []byte("yes"), 0o600)
	}
	fmt.Fprint(w, "<h1>Hello</h1>")
}

// realBrowser skips the test without one, unless CI is set.
func realBrowser(tb testing.TB) string {
	tb.Helper()
	binary, err := Find("", os.Environ())
	if err != nil && os.Getenv("CI") == "" {
		tb.Skip(err)
	}
	must(tb, err)
	return binary
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// folder holds the given files, all executable.
func folder(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
		must(tb, os.WriteFile(path, []byte(content), 0o700))
	}
	return dir
}

// wantProblems wants one problem for each part, holding it.
func wantProblems(tb testing.TB, problems []string, parts ...string) {
	tb.Helper()
	fits := len(problems) == len(parts)
	for i := 0; fits && i < len(parts); i++ {
		fits = strings.Contains(problems[i], parts[i])
	}
	if !fits {
		tb.Errorf("problems:\n  %s\nwant them to hold:\n  %s", strings.Join(problems, "\n  "), strings.Join(parts, "\n  "))
	}
}

// impatient is the wait of steps that are meant to fail.
const impatient = time.Millisecond
