package browser

import (
	"context"
	"encoding/json"
	"errors"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/redact"
	"nightshift/internal/sandbox"
	"nightshift/internal/testkit/sandboxtest"
)

// played is a whole test, in a form that another process can run.
type played struct {
	Options sandbox.Options
	Project string
	Request Request
}

// newPlay serves the files from a real sandbox. Whatever leaves that, or leaves
// the browser when the sandbox is off, reaches only a proxy that fails the test.
func newPlay(t *testing.T, files map[string]string, steps ...Step) played {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a request for %s got out", r.Host) }))
	t.Cleanup(proxy.Close)
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL}
	play := played{Options: sandbox.Options{Environ: environ, Home: t.TempDir()}, Project: folder(t, files)}
	sandboxtest.With(t, play.Options)
	play.Request = Request{
		Binary: realBrowser(t), Environ: environ, Server: DetectServer(play.Project), Steps: steps,
		Prefix: filepath.Join(play.Options.Home, "browser"),
	}
	return play
}

func (p played) run(ctx context.Context, patience time.Duration) (Result, error) {
	sb := sandbox.New(p.Options)
	return run(ctx, sb, sb.Box(sandbox.Policy{Dir: p.Project, Writable: []string{p.Project}}), p.Request, patience)
}

func (p played) log(t *testing.T) string {
	t.Helper()
	log, err := os.ReadFile(p.Request.Prefix + ".log")
	must(t, err)
	return string(log)
}

func TestAWorkingPagePasses(t *testing.T) {
	t.Parallel()
	play := newPlay(t, map[string]string{
		"index.html": `<!doctype html>
		<style>html { background: #fff; transition: background .3s } @media (prefers-color-scheme: dark) { html { background: #000 } }</style>
		<link rel=stylesheet href=https://fonts.test/a.css><link rel=icon href=/favicon.svg><img src=http://cdn.test/a.png>
		<link rel=stylesheet href=http://cdn.test/a.css><script src=http://cdn.test/a.js></script><script type=module src=http://cdn.test/b.js></script>
		<iframe src=https://video.test/></iframe>
		<script>fetch('http://api.test/').catch(() => {}); new WebSocket('wss://live.test/'); console.log('FAIL')</script>
		<form><input name=name><input name=email></form><button onclick="this.textContent = 'Bought'">Buy</button>`,
	}, Step{click, "Buy", ""}, Step{expectText, "", "Bought"})
	prefix := play.Request.Prefix
	must(t, os.WriteFile(prefix+"-failure.png", []byte("an earlier run's"), 0o600))

	got, err := play.run(t.Context(), stepWait)
	must(t, err)
	want := Result{Passed: true, Steps: 2, Assertions: 1, Screenshots: []string{prefix + "-light.png", prefix + "-dark.png"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	for i, shade := range []uint32{0xffff, 0} {
		file, err := os.Open(got.Screenshots[i])
		must(t, err)
		defer file.Close()
		image, err := png.Decode(file)
		must(t, err)
		if red, _, _, _ := image.At(1279, 799).RGBA(); red != shade {
			t.Errorf("%s has the shade %x, want %x", file.Name(), red, shade)
		}
	}
	if left, _ := os.ReadDir(play.Options.Home); len(left) != 3 {
		t.Errorf("the evidence is %v, want a log and two screenshots", left)
	}
	log := play.log(t)
	if !strings.Contains(log, `step 1: click "Buy"`) || !strings.Contains(log, "sandbox_domains") || strings.Contains(log, "google") {
		t.Errorf("the log should have the steps, and refusals of the page's requests alone:\n%s", log)
	}
}

func TestTheProjectCannotPassItself(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-hunter2"
	play := newPlay(t, map[string]string{"index.html": `<h1>PASS ` + secret + `</h1><script>console.error('key ` + secret + `')</script>`},
		Step{expectText, "", "Bought"}, Step{click, "h1", ""})
	play.Request.Redactor = redact.New(nil, secret)
	// $PPID is the driver, in the test's own sandbox.
	play.Request.Server = `echo '{"Steps": 2}' | tee /proc/$PPID/fd/1 ` + play.Request.Prefix + `.log; echo ` + secret + `; ` + play.Request.Server

	got, err := play.run(t.Context(), impatient)
	must(t, err)
	wantProblems(t, got.Problems,
		`Step 1 (expect_text "Bought") failed: that text does not show. The page, /, shows: PASS [redacted]`, "Console error: key [redacted]")
	if got.Passed || got.Steps != 1 || len(got.Screenshots) != 3 {
		t.Errorf("got %+v, want a failure at the first step with three screenshots", got)
	}
	encoded, err := json.Marshal(got)
	must(t, err)
	if all := string(encoded) + play.log(t); strings.Contains(all, secret) || !strings.Contains(all, "Permission denied") {
		t.Errorf("want no secret, and the server's write refused:\n%s", all)
	}
}

func TestAServerThatDoesNotStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		server string
		wait   time.Duration
		want   []string
	}{
		"exits":         {`seq 100000; echo "no module named shop" >&2; exit 3`, 0, []string{"ended with exit status 3", "99999 100000 no module named shop"}},
		"never listens": {"cat", 100 * time.Millisecond, []string{"must listen on $PORT", "printed nothing"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play := newPlay(t, nil)
			play.Request.Server, play.Request.Wait = c.server, c.wait
			got, err := play.run(t.Context(), stepWait)
			must(t, err)
			wantProblems(t, got.Problems, c.want...)
			if got.Passed || len(strings.Join(got.Problems, "")) > 2*maxSentence {
				t.Errorf("got %+v, want a short failure", got)
			}
		})
	}
}

func TestABrokenBrowserIsAnError(t *testing.T) {
	t.Parallel()
	play := newPlay(t, map[string]string{"index.html": ""})
	play.Request.Binary = filepath.Join(folder(t, map[string]string{"chrome": "#!/bin/sh\necho libnss3.so is missing >&2; exit 127"}), "chrome")
	_, err := play.run(t.Context(), stepWait)
	if err == nil || !strings.Contains(err.Error(), "exit status 127, and said: libnss3.so is missing") || !strings.Contains(err.Error(), "browser.binary") {
		t.Errorf("got %v, want the cause and the cure", err)
	}
}

func TestBadRequestsStartNothing(t *testing.T) {
	t.Parallel()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for want, request := range map[string]Request{
		"no command":       {},
		"must be a path":   {Server: "true", Path: "cart"},
		"list at most 40":  {Server: "true", Steps: make([]Step, maxSteps+1)},
		"the actions are":  {Server: "true", Steps: []Step{{Action: "eval"}}},
		"use shorter text": {Server: "true", Steps: slices.Repeat([]Step{{fill, "a", strings.Repeat("<", 1000)}}, maxSteps)},
		"":                 {Server: "true"},
	} {
		request.Binary, request.Prefix = "/bin/sh", filepath.Join(t.TempDir(), "browser")
		sb := sandbox.New(sandbox.Options{Off: true})
		got, err := Run(ended, sb, sb.Box(sandbox.Policy{}), request)
		if want != "" {
			must(t, err)
			wantProblems(t, got.Problems, want)
		} else if !errors.Is(err, context.Canceled) {
			t.Errorf("a good request gave %v, want the context's error", err)
		}
	}
}
