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

// mill is a generated project whose tasks each change one file, add its test, and are proven.
type mill struct {
	*world
	lists int
	// thinking is how long the model takes over a task.
	thinking time.Duration

	mu sync.Mutex
	// answered is when the model ended each turn of the last list.
	answered []time.Time
}

func newMill(w *world, files int) *mill {
	sources := map[string]string{".nightshift/check": "true\n", ".nightshift/nightshift.toml": instantTests}
	for n := range files {
		sources[sourcePath(n)] = source(n, 0)
	}
	w.project = gittest.Init(w, sources)
	w.git("gc", "--quiet")
	w.export("NIGHTSHIFT_BUDGET_MAX_TURNS_PER_DAY=100000")
	m := &mill{world: w}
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
	return step{Shell: fmt.Sprintf(`sed -i '3s/= 0/= 1/' %s && mkdir -p tests && echo "grep -q '= 1' %[1]s" >tests/%s.sh`, path, filepath.Base(path))}
}

// work takes a new list of so many tasks to its own branch.
func (m *mill) work(tasks int, flags ...string) *command {
	m.Helper()
	titles := make([]string, tasks)
	for i := range titles {
		titles[i] = "Revise " + sourcePath(i*37)
	}
	m.lists++
	m.answered = nil
	file := fmt.Sprintf("list%d.md", m.lists)
	gittest.Write(m, m.project, map[string]string{file: checklist(titles...)})
	run := m.nightshift(append([]string{"todo", "run", file, "--agent", m.agent}, flags...)...)
	m.equal("proven tasks", strings.Count(run.succeed(), "proven by"), tasks)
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
			ms := medians(b,
				func() float64 {
					m.work(tasks)
					var gaps []float64
					for i, start := range agentStarts()[1:] {
						gaps = append(gaps, float64(start.Sub(m.answered[i]))/float64(time.Millisecond))
					}
					return median(gaps[1:]) // the first task is not held to the target
				},
				func() float64 {
					m.must(os.RemoveAll(clone))
					return m.exec("git", "clone", "--quiet", "--shared", ".", clone).milliseconds()
				},
			)
			b.ReportMetric(ms[0], "task-ms")
			b.ReportMetric(ms[1], "clone-ms")
			b.ReportMetric(ms[0]/ms[1], "ratio")
			b.ReportMetric(m.turnsPerTask(), "turns/task")
		})
	}
}

// BenchmarkTodoParallel has the target speed-up ≥ 3.
func BenchmarkTodoParallel(b *testing.B) {
	for _, agent := range agents {
		b.Run(agent, func(b *testing.B) {
			const files, tasks = 500, 12
			m := newMill(newWorld(b, agent), files)
			m.thinking = 5 * time.Second
			var inOrder, parallel []float64
			for b.Loop() {
				inOrder = append(inOrder, m.work(tasks).took.Seconds())
				parallel = append(parallel, m.work(tasks, "--parallel", "4").took.Seconds())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(inOrder), "in-order-s")
			b.ReportMetric(median(parallel), "parallel-s")
			b.ReportMetric(median(inOrder)/median(parallel), "speed-up")
			b.ReportMetric(m.turnsPerTask(), "turns/task")
		})
	}
}
