package browser

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nightshift/internal/redact"
)

func TestProblemsAreFewShortAndRedacted(t *testing.T) {
	const secret = "hunter2-hunter2"
	e := evidence{prefix: filepath.Join(t.TempDir(), "browser"), redactor: redact.New(nil, secret)}
	astride := strings.Repeat("x", maxSentence-10) + " hunter2\x1b[0m-hunter2 and more"
	got, err := e.keep(report{
		Problems:     append(slices.Repeat([]string{astride}, 30), "advice"),
		ServerOutput: "SyntaxError: App.jsx:8\n" + strings.Repeat("    at transform (node.js:1:1)\n", 100), BlameServer: true,
	})
	must(t, err)
	want := append(slices.Repeat([]string{"x [redacte…"}, maxProblems-1), "advice", "last output: SyntaxError: App.jsx:8")
	wantProblems(t, got.Problems, want...)
}
