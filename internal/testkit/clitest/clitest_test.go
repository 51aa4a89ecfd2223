//go:build unix

package clitest_test

import (
	"os"
	"path/filepath"
	"testing"

	"nightshift/internal/agent"
	"nightshift/internal/report"
	"nightshift/internal/testkit/clitest"
)

func TestTheAdaptersReadRepliesAsMeant(t *testing.T) {
	t.Parallel()
	common := []agent.FailureKind{"", agent.OutOfQuota, agent.Auth, agent.Unavailable, agent.TurnFailed, agent.Crashed}
	for name, kinds := range map[string][]agent.FailureKind{
		"claude": append(common, agent.Refused, agent.LostConversation),
		"codex":  common,
	} {
		for _, kind := range kinds {
			t.Run(name+"/"+string(kind), func(t *testing.T) {
				t.Parallel()
				w := clitest.New(t)
				w.Codex.Install()
				standIn := map[string]*clitest.Agent{"claude": w.Claude, "codex": w.Codex}[name]
				usage := agent.Usage{InputTokens: 100, CachedTokens: 20, OutputTokens: 3}
				standIn.Handle(func(p clitest.Prompt) clitest.Reply {
					if _, err := os.Stat(filepath.Join(p.Dir, "cart.go")); err != nil || !p.Alive() {
						t.Errorf("the agent does not run in the project: %v", err)
					}
					return clitest.Reply{Reads: []string{"cart.go"}, Usage: usage, JSON: map[string][]string{"findings": {}}, Failure: kind}
				})
				shop := w.Project("shop", map[string]string{"cart.go": "package shop\n"})
				review := w.Run("review", shop, "--task", "code_review", "--agent", name)

				job := clitest.JSON[[]report.Job](w.Run("jobs", "--json"))[0]
				if job.Cause != string(kind) || kind == "" && agent.Usage(job.Usage) != usage {
					t.Errorf("job = %+v after %s", job, review)
				}
				if standIn.Await(1).Alive() {
					t.Error("the agent outlives the command")
				}
			})
		}
	}
}
