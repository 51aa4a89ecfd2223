//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"nightshift/internal/cli"
	"nightshift/internal/report"
	"nightshift/internal/testkit/gittest"
	"nightshift/internal/testkit/scriptedmodel"
)

var replayed = flag.String("replay", "", "the git repositories whose history BenchmarkReplay uses, separated by commas")

const (
	replayNights = 30
	// graceNights without commits follow, for the last changes to be read.
	graceNights = 14
)

var agentTasks = []string{"code_review", "security_audit", "deps_audit", "docs_drift"}

// BenchmarkReplay has the targets ratio ≤ 0.5 and missed = 0. One installation with
// the default settings reviews all the repositories, from a Monday on.
func BenchmarkReplay(b *testing.B) {
	if *replayed == "" {
		b.Skip("name the repositories with -replay")
	}
	for b.Loop() {
		r := newReplay(newWorld(b, "claude"), strings.Split(*replayed, ","))
		for night := range replayNights + graceNights {
			if r.play(night); night >= replayNights-1 && r.changesWaiting() == 0 {
				break
			}
		}
		r.report(b)
	}
}

// replay is one installation living through the repositories' last nights.
type replay struct {
	*world
	repositories []*repository
	monday       time.Time
	// runs has the night of each run, and handed the bytes of code in them all.
	runs   []int
	handed int
}

func newReplay(w *world, sources []string) *replay {
	r := &replay{world: w, monday: time.Date(time.Now().Year()+1, time.January, 1, 0, 0, 0, 0, time.Local)}
	for r.monday.Weekday() != time.Monday {
		r.monday = r.monday.AddDate(0, 0, 1)
	}
	w.model.SetScript(scriptedmodel.Script{{Steps: []step{answer()}}})
	setUp := []string{"init", "--yes", "--no-schedule", "--agent", w.agent}
	for i, source := range sources {
		repo := r.clone(source, fmt.Sprint("project", i+1))
		r.repositories, setUp = append(r.repositories, repo), append(setUp, repo.dir)
	}
	w.nightshift(setUp...).succeed()
	return r
}

// clone also learns which files each task cares about: those that a review of the
// whole last commit, in a home of its own, hands over.
func (r *replay) clone(source, name string) *repository {
	repo := &repository{source: source, dir: filepath.Join(r.person.Home, name), cares: map[string]map[string]bool{}}
	gittest.Git(r, r.person.Home, "clone", "--quiet", "--shared", source, name)
	last := get(strconv.ParseInt(gittest.Git(r, repo.dir, "log", "-1", "--format=%ct"), 10, 64))(r.world)
	for night := range replayNights {
		until := time.Unix(last, 0).AddDate(0, 0, night+1-replayNights).Format(time.RFC3339)
		repo.commits = append(repo.commits, gittest.Git(r, repo.dir, "rev-list", "-1", "--first-parent", "--until", until, "HEAD"))
	}
	home := r.TempDir()
	for _, task := range agentTasks {
		before := len(r.model.Requests())
		whole := r.nightshift("review", repo.dir, "--all", "--task", task, "--agent", r.agent)
		whole.Env = append(whole.Env, "NIGHTSHIFT_HOME="+home, "NIGHTSHIFT_REVIEW_SLICE_KB=400")
		whole.succeed()
		repo.cares[task] = map[string]bool{}
		for _, req := range r.model.Requests()[before:] {
			for path := range r.filesIn(req) {
				repo.cares[task][path] = true
			}
		}
	}
	return repo
}

// play checks out the day's commits, and calls `run` at each hour of the window.
func (r *replay) play(night int) {
	for _, repo := range r.repositories {
		repo.checkOut(r, repo.commits[min(night, replayNights-1)])
	}
	for hour := range time.Duration(6) {
		before := len(r.model.Requests())
		var result struct{ Jobs []report.Job }
		r.at(r.monday.AddDate(0, 0, night).Add(hour*time.Hour), &result, "run")
		requests := r.model.Requests()[before:]
		paid := slices.DeleteFunc(result.Jobs, func(job report.Job) bool { return job.Turns == 0 })
		if len(requests) != len(paid) || len(paid) > 1 {
			r.Fatalf("night %d: %d requests for the jobs %+v", night, len(requests), paid)
		}
		for _, job := range paid {
			i := slices.IndexFunc(r.repositories, func(repo *repository) bool { return filepath.Base(repo.dir) == job.Project })
			r.repositories[i].noteRead(job.Title, night, r.filesIn(requests[0]))
			if night < replayNights {
				r.runs, r.handed = append(r.runs, night), r.handed+len(r.codeIn(requests[0]))
			}
		}
	}
}

// at runs a command with --json in this process, by a clock that shows now.
func (r *replay) at(now time.Time, result any, args ...string) {
	var stdout, stderr bytes.Buffer
	code := cli.Run(r.Context(), cli.System{
		Args: append(args, "--json"), Environ: r.person.Environ, Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr,
		Clock: clockwork.NewFakeClockAt(now),
	})
	if code != 0 {
		r.Fatalf("%q at %v: exit status %d:\n%s%s", args, now, code, &stderr, &stdout)
	}
	r.must(json.Unmarshal(stdout.Bytes(), result))
}

// changesWaiting is nightshift's own count.
func (r *replay) changesWaiting() (files int) {
	for _, project := range decode[report.Status](r.world, "status").Projects {
		for _, coverage := range project.Coverage {
			files += coverage.Changed
		}
	}
	return files
}

// codeIn is a prompt's code, with its headings and line numbers.
func (r *replay) codeIn(req request) string {
	_, code, _ := strings.Cut(req.Prompt, "\n# Files to review\n")
	code, _, _ = strings.Cut(code, "\n# How to review\n")
	if !fileHeading.MatchString(code) {
		r.Fatalf("no file can be found in the prompt:\n%.5000s", req.Prompt)
	}
	return code
}

var fileHeading = regexp.MustCompile(`(?m)^## (".*")(.*)$`)

// filesIn says of each file in a prompt whether the prompt reaches its end.
func (r *replay) filesIn(req request) map[string]bool {
	files := map[string]bool{}
	for _, heading := range fileHeading.FindAllStringSubmatch(r.codeIn(req), -1) {
		files[get(strconv.Unquote(heading[1]))(r.world)] = !strings.Contains(heading[2], "in part")
	}
	return files
}

func (r *replay) report(b *testing.B) {
	b.Helper()
	rotation := 0
	for i, night := range r.runs {
		pair := i % (len(r.repositories) * len(agentTasks))
		rotation += r.repositories[pair/len(agentTasks)].wholeSize(agentTasks[pair%len(agentTasks)], night)
	}
	var waits []int
	waiting, missed := 0, 0
	for _, repo := range r.repositories {
		for _, task := range agentTasks {
			_, unread := repo.followChanges(task, replayNights)
			waiting += len(unread)
			read, unread := repo.followChanges(task, len(repo.trees))
			waits, missed = append(waits, read...), missed+len(unread)
			if len(unread) > 0 {
				b.Logf("%s, %s: %d changed files were not read: %.300s", repo.source, task, len(unread), strings.Join(unread, " "))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(r.runs)), "runs")
	b.ReportMetric(float64(r.handed)/1e6, "handed-MB")
	b.ReportMetric(float64(rotation)/1e6, "rotation-MB")
	b.ReportMetric(float64(r.handed)/float64(rotation), "ratio")
	b.ReportMetric(float64(len(waits)+missed), "changes")
	b.ReportMetric(float64(waiting), "waiting-on-night-30")
	b.ReportMetric(float64(missed), "missed")
	if len(waits) > 0 {
		b.ReportMetric(float64(median(waits)), "median-nights-late")
		b.ReportMetric(float64(slices.Max(waits)), "most-nights-late")
	}
}
