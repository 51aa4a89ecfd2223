package scriptedmodel

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// The adapters' conformance suites check the replies against the real CLIs.
// These tests cover how a reply is chosen.

func ask(t *testing.T, s *Server, path, body string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(reply)
}

func TestTheHistoryPicksTheStep(t *testing.T) {
	s := Start(t, Script{
		{API: OpenAI, Reply: func(req Request) Step { return Step{Text: "echo " + req.ToolResult} }},
		{Contains: "hello", Steps: []Step{{Fault: Overloaded, Times: 1}, {Text: "first"}, {Text: "second"}}},
	})
	const (
		prompt = `{"role": "user", "content": "hello"}`
		result = `,{"role": "user", "content": [{"type": "tool_result"}, {"type": "text", "text": "<system-reminder>"}]}`
	)
	for _, test := range []struct{ path, body, want string }{
		{"/v1/messages", `{"messages": [` + prompt + `]}`, "Overloaded"},
		{"/v1/messages", `{"messages": [` + prompt + result + `]}`, "second"},
		{"/v1/messages", `{"messages": [` + prompt + result + "," + prompt + `]}`, "first"},
		{"/v1/messages", `{"messages": [` + prompt + result + result + `]}`, "Done."},
		{"/v1/messages", `{"messages": []}`, "No rule matched."},
		{"/v1/responses", `{"input": [{"type": "function_call_output", "output": "out"}]}`, "echo out"},
	} {
		if got := ask(t, s, test.path, test.body); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %q", test.body, got, test.want)
		}
	}
	if got := s.Await(t, func(req Request) bool { return req.Round == 2 }); got.Prompt != "hello" || got.Size != len(got.Body) {
		t.Errorf("recorded %+v", got)
	}
}
