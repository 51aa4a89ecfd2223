package sarif

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/finding"
)

func write(t *testing.T, log Log) (string, run) {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, log); err != nil {
		t.Fatal(err)
	}
	var doc document
	if err := json.Unmarshal(out.Bytes(), &doc); err != nil {
		t.Fatal(err)
	}
	return out.String(), doc.Runs[0]
}

func race() finding.Record {
	return finding.Record{ID: "f1", Task: "code_review", State: finding.New, Finding: finding.Finding{
		Severity: finding.High, File: "db/my cart.go", Line: 4, Verified: true,
		Summary: "total is stale", Detail: "Two calls lose an update.", Fix: "Lock first.",
		Code: finding.Excerpt{FirstLine: 3, Lines: []string{"func add() {", "\ttotal := c.total", "}"}},
	}}
}

func TestWrite(t *testing.T) {
	got, _ := write(t, Log{
		Version: "1.2.3", Root: "/code/my shop", Tasks: []string{"dead_links", "code_review"},
		Failures: []string{"docs_drift: the agent stalled"},
		Findings: []finding.Record{
			race(),
			{Task: "slow_sql", Finding: finding.Finding{Severity: finding.Medium, File: "gone.go", Line: 9, Summary: "a query in a loop"}},
			{Task: "code_review", Finding: finding.Finding{Summary: "no tests"}},
		},
	})
	want, err := os.ReadFile("testdata/review.sarif")
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}

func TestACleanReviewHasEmptyLists(t *testing.T) {
	text, run := write(t, Log{})
	if strings.Contains(text, "null") || !strings.Contains(text, `"results": []`) || !run.Invocations[0].ExecutionSuccessful {
		t.Error(text)
	}
}

func TestLocationsStayInsideTheProject(t *testing.T) {
	for file, want := range map[string]string{
		"a b/ü#?%.go": "a%20b/%C3%BC%23%3F%25.go", "c:d.go": "c%3Ad.go", "[id].tsx": "%5Bid%5D.tsx",
		"": ".", "../up.go": ".", "/etc/hosts": ".",
	} {
		if got := locate(finding.Finding{File: file}).ArtifactLocation.URI; got != want {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func TestMessagesStayText(t *testing.T) {
	for text, want := range map[string]string{
		"f({0})":              "f({{0}})",
		`a[i] in C:\x`:        `a[i] in C:\x`,
		`[a](1) \[b\](http:)`: `\[a\](1) \\\[b\\\](http:)`,
	} {
		if got := plainText(text).Text; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestFingerprints(t *testing.T) {
	moved, twin, other := race(), race(), race()
	moved.ID, moved.Line, moved.Summary, moved.Severity = "f2", 40, "a data race", finding.Low
	moved.Code = finding.Excerpt{FirstLine: 40, Lines: []string{"    total := c.total"}}
	twin.Summary = "total overflows"
	other.Line = 3
	first := func(records ...finding.Record) string { return fingerprintAll(records)[0] }
	if first(moved) != first(race()) {
		t.Error("moving and rewording changed the fingerprint")
	}
	if first(other) == first(race()) || first(twin, race()) == first(race(), twin) {
		t.Error("two findings share a fingerprint")
	}
	if first(race(), twin) != fingerprintAll([]finding.Record{twin, race()})[1] {
		t.Error("the fingerprint depends on the order of the findings")
	}
}

func TestAFailedWriteIsAnError(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if err := Write(writer, Log{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
