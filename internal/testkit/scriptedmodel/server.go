package scriptedmodel

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// patience is how long [Server.Await] waits before it fails the test.
const patience = time.Minute

// Server is a running model.
type Server struct {
	// URL is the base for Anthropic's API. OpenAI's is URL + "/v1".
	URL string

	mu       sync.Mutex
	script   Script
	uses     [][]int // by rule and step
	requests []Request
	arrived  chan struct{} // closed and replaced at each request
}

// Start serves script until the test ends.
func Start(tb testing.TB, script Script) *Server {
	tb.Helper()
	s := &Server{arrived: make(chan struct{})}
	s.SetScript(script)

	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(Anthropic, reply.anthropic))
	mux.Handle("POST /v1/responses", s.handler(OpenAI, reply.openAI))
	// These keep Codex from retrying a WebSocket and a list of models.
	mux.HandleFunc("GET /v1/responses", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUpgradeRequired) })
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"models": []}`) })
	server := httptest.NewServer(mux)
	tb.Cleanup(func() {
		server.CloseClientConnections() // ends the replies that are held
		server.Close()
	})
	s.URL = server.URL
	return s
}

// SetScript replaces the script for the requests to come.
func (s *Server) SetScript(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.uses = script, make([][]int, len(script))
	for i, rule := range script {
		s.uses[i] = make([]int, len(rule.Steps))
	}
}

// Requests returns what the model has been asked so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await returns the first request that match accepts, waiting for one to arrive
// if need be.
func (s *Server) Await(tb testing.TB, match func(Request) bool) Request {
	tb.Helper()
	timeout := time.After(patience)
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if i := slices.IndexFunc(requests, match); i >= 0 {
			return requests[i]
		}
		select {
		case <-arrived:
		case <-timeout:
			tb.Fatalf("scriptedmodel: none of %d requests in %v was the awaited one", len(requests), patience)
		}
	}
}

func (s *Server) handler(api API, answer func(reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, err := readRequest(api, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		step, compute := s.record(req)
		if compute != nil {
			step = compute(req)
		}
		step.Usage = cmp.Or(step.Usage, Usage{Input: 100, Output: 10})
		answer(reply{Step: step, w: w, gone: r.Context().Done(), req: req, id: rand.Text()})
	}
}

// record notes a request and finds its step, or the function that gives it.
func (s *Server) record(req Request) (Step, func(Request) Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	close(s.arrived)
	s.arrived = make(chan struct{})
	for i, rule := range s.script {
		if rule.fits(req) {
			return rule.take(req.Round, s.uses[i]), rule.Reply
		}
	}
	return Step{Text: "No rule matched."}, nil
}

// object is JSON on its way out.
type object = map[string]any

// reply is a step on its way to one client.
type reply struct {
	Step
	w    http.ResponseWriter
	gone <-chan struct{}
	req  Request
	id   string
}

// released waits out the step's hold, and reports whether the client stayed.
func (r reply) released() bool {
	if r.Hold == nil {
		return true
	}
	select {
	case <-r.Hold:
		return true
	case <-r.gone:
		return false
	}
}

func (r reply) event(kind string, data object) {
	data["type"] = kind
	r.w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(r.w, "event: %s\ndata: %s\n\n", kind, encode(data))
	_ = http.NewResponseController(r.w).Flush() // a client may leave at any time
}

func (r reply) whole(status int, body object) {
	r.w.Header().Set("Content-Type", "application/json")
	r.w.WriteHeader(status)
	fmt.Fprint(r.w, encode(body))
}

func (r reply) fail(status int, detail object) {
	if r.released() {
		r.whole(status, object{"type": "error", "error": detail})
	}
}

func (r reply) header(name string, value any) {
	r.w.Header().Set(name, fmt.Sprint(value))
}

func (r reply) reset(name string, at time.Time) {
	if !at.IsZero() {
		r.header(name, at.Unix())
	}
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("scriptedmodel: the script holds a value that is not JSON: %v", err))
	}
	return string(data)
}
