//go:build unix

package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nightshift/internal/agent"
	"nightshift/internal/report"
	"nightshift/internal/store"
	"nightshift/internal/testkit/clitest"
)

// schedule configures projects with the one task code_review, in small slices.
func (n *night) schedule(projects ...string) {
	var yaml strings.Builder
	yaml.WriteString("review: {slice_kb: 8}\nprojects:\n")
	for _, project := range projects {
		yaml.WriteString("  - {tasks: [code_review], path: ~/" + project + "}\n")
	}
	n.Config(yaml.String())
}

// served lists the projects that an agent was asked about, in order.
func (n *night) served() (projects []string) {
	for _, job := range n.Jobs() {
		if job.Turns > 0 {
			projects = append(projects, job.Project)
		}
	}
	return projects
}

func TestPairsTakeTurnsInTheOrderOfTheConfig(t *testing.T) {
	n := newWorld(t)
	n.addLarge("api", "web")
	n.Write(".nightshift/prompts/slow_sql.md", "Find queries inside loops.\n")
	n.Config("review: {slice_kb: 8}\nprojects: [{path: ~/api, tasks: [code_review, slow_sql]}, {path: ~/web, tasks: [code_review]}]")
	var got []string
	for range 5 {
		next := clitest.JSON[report.Status](n.Run("status", "--json")).Next
		n.Run("run").Want(0, next.Project+" · "+next.Task+": done")
		got = append(got, next.Project+" "+next.Task)
	}
	clitest.Equal(t, got, []string{"api code_review", "api slow_sql", "web code_review", "api code_review", "api slow_sql"})
	clitest.Contains(t, n.Claude.Await(2).Text, "Find queries inside loops.")
}

func TestABrokenProjectIsReportedOnceADayAndHoldsUpNoOther(t *testing.T) {
	n := newWorld(t)
	n.addLarge("api", "web")
	n.schedule("gone", "api", "web")
	n.Run("run").Want(8, "gone · code_review: failed", "api · code_review: done")
	n.Run("run").Want(0, "web · code_review: done").Without("gone")
	n.At("2026-03-03 01:00")
	n.hours(2)
	n.history("gone failed input", "api done", "web done", "gone failed input", "api done", "web done")
	clitest.Equal(t, n.budget().Agents[0].RunsThisWeek.Used, 4)
}

func TestAMissingPromptFailsAtNoCost(t *testing.T) {
	n := newNight(t, "")
	n.Run("config", "set", "projects.shop.tasks", "code_reviews").Want(0)
	n.Run("run").Want(8, "failed", "code_review")
	n.Run("status").Want(0, `did you mean "code_review"?`)
	n.prompted(0)
}

func TestChangesGoFirstButStarveNobody(t *testing.T) {
	n := newWorld(t)
	n.addLarge("api", "web")
	n.add("hot")
	n.schedule("api", "web", "hot")
	n.hours(3)
	for range 12 {
		n.Clock.Advance(24 * time.Hour)
		n.edit("hot")
		n.Run("run").Want(0)
	}
	clitest.Equal(t, strings.Join(n.served(), " "), "api web hot hot hot api web hot hot api web hot hot api web")
}

func TestChangesThatKeepFailingWaitTheirTurn(t *testing.T) {
	n := newWorld(t)
	n.add("hot")
	n.addLarge("api")
	n.schedule("hot", "api")
	n.hours(2)
	n.edit("hot")
	n.Claude.Next(clitest.Reply{Failure: agent.Crashed}, clitest.Reply{Failure: agent.Crashed})
	n.hours(3)
	n.history("hot done", "api done", "hot failed crashed", "hot failed crashed", "api done", "hot done")
}

func TestAPinnedProjectWaitsForItsAgentAlone(t *testing.T) {
	n := newWorld(t)
	n.add("api", "web")
	n.schedule("api, agent: codex", "web")
	n.Run("run").Want(0, "web · code_review: done")
	n.Run("run").Want(6, "codex is not on PATH")
	n.Run("digest", "--stdout").Want(0, "## Needs you\n\n- codex: codex is not on PATH")

	n.Codex.Install()
	n.refused("what is due is pinned to codex", "--provider", "claude_code")
	n.Run("run").Want(0, "api · code_review: done")
	clitest.Equal(t, len(n.Codex.Prompts()), 1)
	n.prompted(1)
}

func TestAProjectKeepsItsHistory(t *testing.T) {
	t.Parallel()
	covered := func(n *night) {
		n.Run("run").Want(0, "every project is unchanged and covered")
		if done := slices.DeleteFunc(n.Jobs(), func(j report.Job) bool { return j.State != store.Done }); len(done) != 1 {
			n.t.Errorf("reviews = %v", done)
		}
	}
	t.Run("when it is moved", func(t *testing.T) {
		n := newNight(t, "")
		n.Run("run").Want(0, "done")
		n.ok(os.Rename(filepath.Join(n.Home, "shop"), filepath.Join(n.Home, "store")))
		n.Config("projects: [{name: shop, path: ~/store, tasks: [code_review]}]")
		covered(n)
	})
	t.Run("when the disk behind its link is away for a night", func(t *testing.T) {
		n := newWorld(t)
		disk, away := filepath.Join(n.Home, "disk"), filepath.Join(n.Home, "away")
		n.add("disk/shop")
		n.ok(os.Symlink(disk, filepath.Join(n.Home, "code")))
		n.schedule("code/shop")
		n.Run("run").Want(0, "done")
		n.ok(os.Rename(disk, away))
		n.Run("run", "--now").Want(8, "failed")
		n.ok(os.Rename(away, disk))
		covered(n)
	})
}
