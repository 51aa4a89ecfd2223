package browser

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

const shop = `<!doctype html><meta charset=utf-8><title>Search</title>
<h1>Add</h1><button onclick="count.textContent = 'Count: ' + ++window.n"><span>Add</span></button>
<p id=count>Count: 0</p><p>Stock: 10</p><p hidden>Secret sale</p><script>window.n = 0</script>
<button disabled>Pay</button>
<div style="position:relative"><button>Under</button><div id=veil style="position:absolute;inset:0"></div></div>
<form action=/thanks><label>Name <input name=who value=old></label><input name=note placeholder="A note" value=old>
<label for=size>Size</label><select id=size name=size><option value=s>Small<option value=l>Large</select>
<input type=date name=day aria-label=Day><button>Send</button></form>
<button onclick="if (confirm('Sure?')) setTimeout(() => this.remove(), 400)" style="margin-top:2000px;text-transform:uppercase">Remove me</button>
<div id=host></div><script>host.attachShadow({mode: 'open'}).innerHTML = '<button onclick="this.textContent = 42">Inner</button>'</script>
<a href=/gone>Broken link</a>`

// served serves a page at /, an empty 500 at /crash, and the query at /thanks.
func served(t *testing.T, page string) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>"+page) })
	mux.HandleFunc("/thanks", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) })
	mux.HandleFunc("/crash", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// TestPages shares one browser, since starting it is what takes time.
func TestPages(t *testing.T) {
	t.Parallel()
	browser, err := launch(t.Context(), realBrowser(t), os.Getenv("PATH"))
	must(t, err)
	t.Cleanup(browser.close)
	visit := func(t *testing.T, page string, patience time.Duration, steps ...Step) report {
		t.Helper()
		return orders{Path: "/", Steps: steps, Patience: patience}.visit(t.Context(), browser, served(t, page))
	}

	t.Run("every action", func(t *testing.T) {
		t.Parallel()
		found := visit(t, shop, stepWait,
			Step{click, "Add", ""}, Step{expectText, "#count", "count: 1"},
			Step{click, "text=Inner", ""}, Step{expectText, "", "42"},
			Step{click, "Remove me", ""}, Step{expectAbsent, "Remove me", ""}, Step{expectAbsent, "Secret sale", ""},
			Step{fill, "Name", "Zoë & co"}, Step{fill, "A note", ""}, Step{fill, "Size", "large"}, Step{fill, "Day", "2030-01-02"},
			Step{expectVisible, "form select", ""}, Step{click, "Send", ""},
			Step{expectURL, "/thanks/", ""}, Step{expectText, "", "who=Zo%C3%AB+%26+co&note=&size=l&day=2030-01-02"},
			Step{open, "/", ""}, Step{press, "Name", "Shift+x"}, Step{press, "", "Enter"}, Step{expectText, "", "who=Xold"},
		)
		wantProblems(t, found.Problems)
		if found.Steps != 19 || found.Assertions != 8 {
			t.Errorf("ran %d steps and %d assertions, want 19 and 8", found.Steps, found.Assertions)
		}
	})

	t.Run("steps that fail", func(t *testing.T) {
		t.Parallel()
		// The page lies to whoever asks it in its own world.
		const liar = `<script>Element.prototype.matches = () => true
			Object.defineProperty(HTMLElement.prototype, 'innerText', {get: () => 'Paid'})</script>`
		origin := served(t, shop+liar)
		p, err := browser.newPage(t.Context(), origin, impatient)
		must(t, err)
		must(t, p.take(Step{open, "/", ""}))
		for _, c := range []struct {
			step Step
			want string
		}{
			{Step{expectText, "", "Paid"}, "that text does not show"},
			{Step{expectText, "", "Stock: 1"}, "that text does not show"},
			{Step{expectText, "", "Secret sale"}, "that text does not show"},
			{Step{expectText, "#count", "Stock"}, `<p id="count"> shows "Count: 0"`},
			{Step{expectVisible, "Search", ""}, "no visible element matches"},
			{Step{expectVisible, "p[hidden]", ""}, "no visible element matches"},
			{Step{expectAbsent, "Stock", ""}, "<p> is visible"},
			{Step{expectAbsent, `button:has-text("Pay")`, ""}, "not plain CSS"},
			{Step{expectURL, "/?paid=1", ""}, "the address is /"},
			{Step{click, "Pay", ""}, "<button> is disabled"},
			{Step{click, "Under", ""}, `<button> is covered by <div id="veil">`},
			{Step{fill, "h1", "x"}, "<h1> takes no text"},
			{Step{fill, "Size", "Huge"}, "the options are Small, Large"},
			{Step{fill, "Day", "tomorrow"}, "does not take that value"},
			{Step{click, "Broken link", ""}, origin + "/gone answered with status 404"},
			{Step{open, "/crash", ""}, origin + "/crash answered with status 500"},
		} {
			if err := p.take(c.step); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", c.step.describe(), err, c.want)
			}
		}
		var found report
		p.watcher.addTo(&found)
		wantProblems(t, found.Problems) // Each status was reported once, by its step.
	})

	t.Run("console", func(t *testing.T) {
		t.Parallel()
		found := visit(t, `<script>console.log('PASS'); console.warn('old'); console.error('no', 7, {id: 1}); console.error('no', 7, {id: 1})</script>
			<script>null.total</script><script>Promise.reject('late')</script>
			<button onclick="fetch('/api')">Load</button>`, stepWait, Step{click, "Load", ""})
		wantProblems(t, found.Problems,
			"Console error: no 7 {id: 1}", "Uncaught TypeError: Cannot read properties of null", "Uncaught (in promise) late", "404 (Not Found) (http://127.0.0.1")
		if len(found.ConsoleErrors) != 4 {
			t.Errorf("console errors: %q", found.ConsoleErrors)
		}
	})

	t.Run("endless loop", func(t *testing.T) {
		t.Parallel()
		p, err := browser.newPage(t.Context(), served(t, `<button onclick="for (;;);">Spin</button>`), stepWait)
		must(t, err)
		must(t, p.take(Step{open, "/", ""}))
		p.answerTime = 500 * time.Millisecond
		if err := p.take(Step{click, "Spin", ""}); !errors.Is(err, errFrozen) {
			t.Errorf("got %v, want %v", err, errFrozen)
		}
		must(t, browser.call(t.Context(), "", "Target.closeTarget", params{"targetId": p.frame}, nil))
	})
}
