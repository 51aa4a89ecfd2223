package browser

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxErrors  = 20
	maxJournal = 500
)

// watcher keeps what a page's events say, and decides which of them are faults.
type watcher struct {
	frame string

	mu          sync.Mutex
	journal     []string
	messages    int
	errors      []string
	problems    []string
	blameServer bool
	// status is the error status of a page that no step has failed for yet.
	status error
	// excused are the requests whose failure is not a console error.
	excused     map[string]bool
	inFlight    map[string]bool
	lastTraffic time.Time
}

func newWatcher(frame string) *watcher {
	return &watcher{frame: frame, excused: map[string]bool{}, inFlight: map[string]bool{}}
}

func (w *watcher) handle(m message) {
	var e event
	if json.Unmarshal(m.Params, &e) != nil { // Other events use the same names for other things.
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch m.Method {
	case "Runtime.exceptionThrown":
		w.fault("", e.ExceptionDetails.String())
	case "Runtime.consoleAPICalled":
		if e.Type == "error" || e.Type == "assert" {
			w.fault("Console error: ", e.Args.String())
		} else {
			w.overhear("console." + e.Type + ": " + e.Args.String())
		}
	case "Log.entryAdded":
		w.logged(e.Entry)
	case "Network.requestWillBeSent":
		w.requested(e)
	case "Network.responseReceived":
		if e.Response.Status >= 400 && w.isPage(e) {
			w.status = fmt.Errorf("%s answered with status %d", bounded(e.Response.URL), e.Response.Status)
			w.excused[e.RequestID] = true
		}
		w.blameServer = w.blameServer || e.Response.Status >= 500 && !isExcused(e.Response.URL)
	case "Network.loadingFinished", "Network.loadingFailed":
		if w.inFlight[e.RequestID] {
			delete(w.inFlight, e.RequestID)
			w.lastTraffic = time.Now()
		}
	}
}

func (w *watcher) isPage(e event) bool { return e.Type == "Document" && e.FrameID == w.frame }

func (w *watcher) requested(e event) {
	if isExcused(e.Request.URL) {
		w.excused[e.RequestID] = true
	} else if e.Type != "EventSource" {
		w.inFlight[e.RequestID] = true
	}
}

// logged takes what the browser itself writes to the console.
func (w *watcher) logged(entry logEntry) {
	said := entry.Text
	if entry.URL != "" {
		said += " (" + entry.URL + ")"
	}
	if entry.Level != "error" || w.excused[entry.NetworkRequestID] || isExcused(entry.subject()) {
		w.overhear("browser: " + said)
		return
	}
	w.fault("Console error: ", said)
}

// isExcused reports whether a resource may fail to load: an icon that the browser
// asks for by itself, or anything from another machine, which a sandbox refuses.
func isExcused(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	host := u.Hostname()
	isLocal := host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
	return !isLocal || strings.HasPrefix(u.Path, "/favicon.")
}

func (w *watcher) fault(lead, said string) {
	said = bounded(said)
	w.overhear(lead + said)
	if len(w.errors) < maxErrors && !slices.Contains(w.errors, said) {
		w.errors = append(w.errors, said)
		w.problems = append(w.problems, lead+said)
	}
}

// overhear adds the page's own words to the journal, while there is room.
func (w *watcher) overhear(line string) {
	switch w.messages++; {
	case w.messages <= maxJournal:
		w.journal = append(w.journal, bounded(line))
	case w.messages == maxJournal+1:
		w.journal = append(w.journal, "[later messages are left out]")
	}
}

func (w *watcher) note(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.journal = append(w.journal, line)
}

// forgetRequests keeps an endless request from delaying every later step.
func (w *watcher) forgetRequests() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.inFlight)
}

func (w *watcher) isQuiet(span time.Duration) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.inFlight) == 0 && time.Since(w.lastTraffic) >= span
}

// pageError is the error status of a page that has loaded since the last call.
func (w *watcher) pageError() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	status := w.status
	w.status = nil
	return status
}

func (w *watcher) addTo(found *report) {
	if err := w.pageError(); err != nil {
		found.Problems = append(found.Problems, "The page "+err.Error()+".")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	found.Problems = append(found.Problems, w.problems...)
	found.ConsoleErrors, found.Journal = slices.Clone(w.errors), slices.Clone(w.journal)
	found.BlameServer = w.blameServer && len(found.Problems) > 0
}
