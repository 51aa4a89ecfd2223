package agenttest

import (
	"path/filepath"
	"testing"
	"time"

	"nightshift/internal/agent"
)

// Trace is a file that use of a CLI leaves in its folder.
type Trace struct {
	File, Content string
	// Counts is whether the use was the person's.
	Counts bool
}

// CheckLastUsed writes the traces into dir a minute apart, and checks the agent's
// answer after each.
func CheckLastUsed(t *testing.T, a agent.Agent, dir string, traces []Trace) {
	t.Helper()
	now, want := time.Unix(1_800_000_000, 0), time.Time{}
	for _, trace := range traces {
		now = now.Add(time.Minute)
		WriteAt(t, filepath.Join(dir, trace.File), trace.Content, now)
		if trace.Counts {
			want = now
		}
		if got := a.LastUsed(); !got.Equal(want) {
			t.Errorf("after %s: got %v, want %v", trace.File, got, want)
		}
	}
}
