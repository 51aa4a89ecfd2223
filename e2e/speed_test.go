//go:build linux

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nightshift/internal/finding"
	"nightshift/internal/store"
	"nightshift/internal/testkit/gittest"
	"nightshift/internal/testkit/scriptedmodel"
)

// BenchmarkRepeatReview has the target ratio ≤ 1.
func BenchmarkRepeatReview(b *testing.B) {
	for _, agent := range agents {
		b.Run(agent, func(b *testing.B) {
			const files = 10_000
			w := newWorld(b, agent)
			w.coveredProject(files)
			w.model.SetScript(scriptedmodel.Script{{Steps: []step{answer()}}})
			edit := w.tenEdits(files)
			var prompt string
			oneRequest := func(c *command, wanted ...string) float64 {
				before := len(w.model.Requests())
				ms := c.milliseconds(wanted...)
				w.equal("model requests", len(w.model.Requests()), before+1)
				prompt = w.model.Requests()[before].Prompt
				return ms
			}
			ms := medians(b,
				func() float64 { edit(); return oneRequest(w.nightshift("review"), "10 files read") },
				func() float64 { return oneRequest(w.bareAgent(prompt)) },
				func() float64 { return w.exec("git", "status").milliseconds("modified") },
			)
			b.ReportMetric(ms[0], "review-ms")
			b.ReportMetric(ms[1], "bare-ms")
			b.ReportMetric(ms[2], "git-status-ms")
			b.ReportMetric(ms[0]/(ms[1]+5*ms[2]), "ratio")
		})
	}
}

// bareAgent is the CLI's own one-shot, read-only call, with the review's schema. Its
// flags turn off what nightshift turns off, so that it is no slower than it need be.
func (w *world) bareAgent(prompt string) *command {
	schema := get(filepath.Abs("../internal/flow/review/prompts/review.schema.json"))(w)
	args := map[string][]string{
		"claude": {
			"--print", "--output-format", "json", "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk",
			"--restricted", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--json-schema", w.read(schema),
			"--setting-sources=", "--settings", filepath.Join(w.person.Home, ".claude", "settings.json"),
		},
		"codex": {
			"exec", "--json", "--sandbox", "read-only", "--disable", "hooks", "--disable", "plugins", "--disable", "apps",
			"--disable", "shell_snapshot", "--output-schema", schema, "-",
		},
	}
	c := w.exec(filepath.Join(w.tools, w.agent), args[w.agent]...)
	c.Stdin = strings.NewReader(prompt)
	return c
}

// BenchmarkLongHistory has the target ratio ≤ 1.5.
func BenchmarkLongHistory(b *testing.B) {
	const jobs, span = 100_000, 400 * 24 * time.Hour // 250 turns a day, under the cap of 300
	opens := time.Now().Add(6 * time.Hour)
	later := "NIGHTSHIFT_SCHEDULE_WINDOWS=" + opens.Format("15:04-") + opens.Add(time.Hour).Format("15:04")
	none, many := newWorld(b, "claude"), newWorld(b, "claude")
	for _, w := range []*world{none, many} {
		// A budget can only be spent by a run, and only holds back a change.
		w.openShop()
		w.export("NIGHTSHIFT_AGENTS_CLAUDE_BUDGET_MAX_RUNS_PER_DAY=1")
		if w == many {
			w.nightshift("review", "--task", "dead_links").succeed()
			w.addHistory(jobs, span)
			w.inStore(func(tx *store.Tx) { // the digests were written on time
				w.must(tx.SaveDigest(w.Context(), store.Digest{Day: time.Now().Format(time.DateOnly), Period: store.Period{Until: time.Now()}}))
			})
		}
		w.nightshift("run").succeed()
		gittest.Write(w, w.project, map[string]string{shopFile: shopCode + "\nconst Free = 0\n"})
	}
	for _, c := range []struct {
		name, command, says string
		environ             []string
	}{
		{name: "status", command: "status", says: "code_review"},
		{name: "window", command: "run", says: "outside configured windows", environ: []string{later}},
		{name: "budget", command: "run", says: "daily budget spent"},
	} {
		b.Run(c.name, func(b *testing.B) {
			in := func(w *world) side {
				return func() float64 {
					cmd := w.within(b).nightshift(c.command)
					cmd.Env = append(cmd.Env, c.environ...)
					return cmd.milliseconds(c.says)
				}
			}
			ms := medians(b, in(none), in(many))
			b.ReportMetric(ms[0], "none-ms")
			b.ReportMetric(ms[1], "many-ms")
			b.ReportMetric(ms[1]/ms[0], "ratio")
		})
	}
}

// BenchmarkTenTimesTheSize shows how commands grow. A ratio of 10 would be linear
// with no fixed cost.
func BenchmarkTenTimesTheSize(b *testing.B) {
	const files, findings, jobs = 1000, 200, 500
	type installation struct {
		*world
		edit func()
	}
	install := func(times int) installation {
		w := newWorld(b, "claude")
		w.coveredProject(times * files)
		w.addFindings(times * findings)
		w.addHistory(times*jobs, 30*24*time.Hour)
		w.model.SetScript(scriptedmodel.Script{{Steps: []step{answer()}}})
		return installation{w, w.tenEdits(times * files)}
	}
	usual, large := install(1), install(10)
	for _, line := range []string{"review", "findings", "digest --stdout", "digest", "jobs", "jobs --json"} {
		b.Run(line, func(b *testing.B) {
			in := func(i installation) side {
				return func() float64 {
					i.edit()
					return i.within(b).nightshift(strings.Fields(line)...).milliseconds()
				}
			}
			ms := medians(b, in(usual), in(large))
			b.ReportMetric(ms[0], "usual-ms")
			b.ReportMetric(ms[1], "large-ms")
			b.ReportMetric(ms[1]/ms[0], "ratio")
		})
	}
}

// addFindings stores open findings, one in every fifth file of a covered project.
func (w *world) addFindings(count int) {
	w.inStore(func(tx *store.Tx) {
		project := w.storedProject(tx)
		hashes := map[string]string{}
		for _, baseline := range get(tx.Baselines(w.Context(), store.Pair{ProjectID: project.ID, Task: "code_review"}))(w) {
			hashes[baseline.Path] = baseline.Hash
		}
		for i := range count {
			n, now := 5*i, time.Now()
			f := store.Finding{ProjectID: project.ID, Tasks: []string{"code_review"}, FileHash: hashes[sourcePath(n)], RaisedAt: now}
			f.State, f.FirstSeen, f.LastSeen = finding.Open, now, now
			f.Finding = finding.Finding{
				Severity: finding.Medium, File: sourcePath(n), Line: 10, Verified: true,
				Summary: fmt.Sprintf("Scale%dBy1 overflows for a large value", n), Detail: "Nothing bounds the value.", Fix: "Check its range.",
				Code: finding.Excerpt{FirstLine: 8, Lines: strings.Split(source(n, 0), "\n")[7:12]},
			}
			w.must(tx.SaveFinding(w.Context(), &f))
		}
	})
}
