//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"nightshift/internal/proof"
	"nightshift/internal/testkit/gittest"
)

// instantTests are scripts, so that a check and a proof cost only what nightshift spends on them.
const instantTests = `[proof]
tests = ["tests/*.sh"]
command = '''
for test; do
	sh "$test" && failure= || failure='<failure message="assertion"/>'
	echo "<testcase name='$test'>$failure</testcase>"
done >"$NIGHTSHIFT_JUNIT"
test -z "$failure"
'''
`

// mill is a generated project whose tasks each change one file.
type mill struct {
	*world
	lists int
	// verdict is what the tasks come to. One that is to be proven adds a test.
	verdict proof.Verdict
	// thinking is how long the model takes over a task.
	thinking time.Duration

	mu sync.Mutex
	// answered is when the model ended each turn of the last list.
	answered []time.Time
}

const millTasks = 12

func millScript(task int) string { return sourcePath(task*37) + ".sh" }

func newMill(w *world, files int) *mill {
	sources := map[string]string{".nightshift/check": "true\n", ".nightshift/nightshift.toml": instantTests}
	for n := range files {
		sources[sourcePath(n)] = source(n, 0)
	}
	for task := range millTasks {
		sources[millScript(task)] = "answer() { echo 0; }\n"
	}
	w.project = gittest.Init(w, sources)
	w.git("gc", "--quiet")
	w.export("NIGHTSHIFT_BUDGET_MAX_TURNS_PER_DAY=100000")
	m := &mill{world: w, verdict: proof.Proven}
	w.perform(m.reply)
	return m
}

func (m *mill) reply(req request) step {
	if req.Round > 0 {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.answered = append(m.answered, time.Now())
		return done("Revised.")
	}
	<-time.After(m.thinking)
	path := regexp.MustCompile(`Revise (\S+)`).FindStringSubmatch(req.Prompt)[1]
	edit := "sed -i s/0/1/ " + path
	if m.verdict == proof.Proven {
		edit += fmt.Sprintf(` && mkdir -p tests && echo '. ./%s; test "$(answer)" = 1' >tests/%s`, path, filepath.Base(path))
	}
	return step{Shell: edit}
}

// work takes a new list of so many tasks to its own branch.
func (m *mill) work(tasks int, flags ...string) *command {
	m.Helper()
	titles := make([]string, tasks)
	for i := range titles {
		titles[i] = "Revise " + millScript(i)
	}
	m.lists++
	m.answered = nil
	file := fmt.Sprintf("list%d.md", m.lists)
	gittest.Write(m, m.project, map[string]string{file: checklist(titles...)})
	run := m.nightshift(append([]string{"todo", "run", file, "--agent", m.agent}, flags...)...)
	m.equal("tasks with the verdict", strings.Count(run.succeed(), " · "+string(m.verdict)), tasks)
	if m.Failed() {
		m.Fatal(m.nightshift("todo", "review").succeed())
	}
	return run
}

// turnsPerTask goes by the ledger, and by the model, to which a turn is two requests.
func (m *mill) turnsPerTask() float64 {
	jobs, turns := m.jobs(), 0
	for _, job := range jobs {
		turns += job.Turns
	}
	m.equal("model requests", len(m.model.Requests()), 2*turns)
	return float64(turns) / float64(len(jobs))
}

// timeAgentStarts puts a script in the agent's place that notes when it is called.
// The function returns the calls since it was last asked.
func (m *mill) timeAgentStarts() func() []time.Time {
	agent, notes := filepath.Join(m.tools, m.agent), filepath.Join(m.home, "caches", "work", "starts")
	m.must(os.Rename(agent, agent+"-itself"))
	script := fmt.Sprintf("#!/bin/sh\ndate +%%s%%N >>%q\nexec %q \"$@\"\n", notes, agent+"-itself")
	m.must(os.WriteFile(agent, []byte(script), 0o700))
	return func() (starts []time.Time) {
		for note := range strings.FieldsSeq(m.read(notes)) {
			starts = append(starts, time.Unix(0, get(strconv.ParseInt(note, 10, 64))(m.world)))
		}
		m.must(os.Remove(notes))
		return starts
	}
}

// BenchmarkTodoOwnTime has the target ratio ≤ 1. It counts all the time from the model's
// last word on one task to the start of the agent for the next.
func BenchmarkTodoOwnTime(b *testing.B) {
	for _, files := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			const tasks = 5
			m := newMill(newWorld(b, "claude"), files)
			agentStarts, clone := m.timeAgentStarts(), filepath.Join(b.TempDir(), "clone")
			ownTime := func(verdict proof.Verdict) side {
				return func() float64 {
					m.verdict = verdict
					m.work(tasks)
					var gaps []float64
					for i, start := range agentStarts()[1:] {
						gaps = append(gaps, float64(start.Sub(m.answered[i]))/float64(time.Millisecond))
					}
					return median(gaps[1:]) // the first task is not held to the target
				}
			}
			ms := medians(b, ownTime(proof.Checked), ownTime(proof.Proven), func() float64 {
				m.must(os.RemoveAll(clone))
				return m.exec("git", "clone", "--quiet", "--shared", ".", clone).milliseconds()
			})
			b.ReportMetric(ms[0], "checked-ms")
			b.ReportMetric(ms[1], "proven-ms")
			b.ReportMetric(ms[2], "clone-ms")
			b.ReportMetric(ms[0]/ms[2], "checked-ratio")
			b.ReportMetric(ms[1]/ms[2], "proven-ratio")
			b.ReportMetric(m.turnsPerTask(), "turns/task")
		})
	}
}

// BenchmarkTodoParallel has the target speed-up ≥ 3.
func BenchmarkTodoParallel(b *testing.B) {
	for _, agent := range agents {
		b.Run(agent, func(b *testing.B) {
			const files = 500
			m := newMill(newWorld(b, agent), files)
			m.thinking = 5 * time.Second
			var inOrder, parallel []float64
			for b.Loop() {
				inOrder = append(inOrder, m.work(millTasks).took.Seconds())
				parallel = append(parallel, m.work(millTasks, "--parallel", "4").took.Seconds())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(inOrder), "in-order-s")
			b.ReportMetric(median(parallel), "parallel-s")
			b.ReportMetric(median(inOrder)/median(parallel), "speed-up")
			b.ReportMetric(m.turnsPerTask(), "turns/task")
		})
	}
}
