package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"nightshift/internal/finding"
	"nightshift/internal/report/sarif"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

// Review is what one `nightshift review` found.
type Review struct {
	Project string `json:"project"`
	Path    string `json:"path"`
	// Complete is false if a task failed, waits or could not start. The findings
	// are then not all that there may be.
	Complete bool  `json:"complete"`
	Jobs     []Job `json:"jobs"`
	// NotRun are the tasks that had no agent, and NotRunReason what they need.
	NotRun       []string `json:"not_run,omitempty"`
	NotRunReason string   `json:"not_run_reason,omitempty"`
	// Findings are ranked, and include those of earlier reviews that still stand.
	Findings []finding.Record `json:"findings"`
	// Fixed are the findings that this review saw were gone.
	Fixed    []finding.Record `json:"fixed"`
	Coverage []Coverage       `json:"coverage"`
}

// Worst is the highest severity among the findings that stand, or zero.
func (r Review) Worst() (worst finding.Severity) {
	for _, f := range r.Findings {
		if Stands(f) {
			worst = max(worst, f.Severity)
		}
	}
	return worst
}

// conclusion never calls a review clean unless all of it ran.
func (r Review) conclusion() string {
	counts := count(r.Findings)
	var words string
	switch {
	case !r.Complete && counts.Total() == 0:
		words = "The review is incomplete"
	case !r.Complete:
		words = "The review is incomplete. So far: " + counts.String()
	case counts.Total() > 0:
		words = counts.String()
	case r.empty():
		words = "Nothing to review"
	case len(r.partial()) > 0:
		words = "No findings in the code that has been read"
	default:
		words = "No findings"
	}
	if refuted := len(r.Findings) - counts.Total(); refuted > 0 {
		words += fmt.Sprintf("; %d refuted", refuted)
	}
	if len(r.Fixed) > 0 {
		words += fmt.Sprintf("; %d fixed", len(r.Fixed))
	}
	return words + "."
}

// empty is true if no task had a file to look at, now or earlier.
func (r Review) empty() bool {
	return !slices.ContainsFunc(r.Jobs, func(j Job) bool { return j.State != store.Skipped }) &&
		!slices.ContainsFunc(r.Coverage, func(c Coverage) bool { return c.Files > 0 })
}

// partial describes each task that has code left to read.
func (r Review) partial() (tasks []string) {
	for _, c := range r.Coverage {
		if c.Covered < c.Files {
			tasks = append(tasks, fmt.Sprintf("%s %d of %s", c.Task, c.Covered, text.Plural(c.Files, "file")))
		}
	}
	return tasks
}

func (r Review) notRun() string {
	return fmt.Sprintf("Not run, for want of an agent: %s. %s", strings.Join(r.NotRun, ", "), r.NotRunReason)
}

// Review shows the findings, and last what a person looks for first: the upshot.
func (t Terminal) Review(r Review) {
	for _, f := range r.Findings {
		t.Finding(f)
		t.printf("\n")
	}
	t.ReviewSummary(r)
}

// ReviewSummary says how each task went, and what there is in all.
func (t Terminal) ReviewSummary(r Review) {
	var rows [][]cell
	var turns int
	var usage store.Usage
	for _, j := range r.Jobs {
		rows = append(rows, []cell{{j.Title, plain}, {string(j.State), stateStyle(j.State)}, {j.why(t.Now), plain}})
		turns += j.Turns
		usage.Add(j.Usage)
	}
	t.table("", rows)
	if len(r.NotRun) > 0 {
		t.hang("", r.notRun(), yellow)
	}
	if len(rows) > 0 || len(r.NotRun) > 0 {
		t.printf("\n")
	}
	t.hang("", r.conclusion(), bold)
	if turns > 0 {
		t.hang("", "Spent: "+spend(turns, usage)+".", faint)
	}
	if partial := r.partial(); len(partial) > 0 {
		t.hang("", "Read so far: "+strings.Join(partial, ", ")+". Run it again for the next part, or with --all for the rest.", faint)
	}
	if slices.ContainsFunc(r.Jobs, func(j Job) bool { return j.State == store.Waiting }) {
		t.hang("", "The same command, or the next `nightshift run`, takes up what waits.", faint)
	}
}

// Markdown is the review as a document.
func (r Review) Markdown(now time.Time) string {
	var md strings.Builder
	fmt.Fprintf(&md, "# Review of %s\n\n%s\n\n", text.Markdown(r.Project), r.conclusion())
	for _, f := range r.Findings {
		md.WriteString(markdownItem(f, f.Task+" · "+string(f.State)) + markdownDetails(f))
	}
	endParagraph(&md)
	md.WriteString("| task | status | detail |\n| --- | --- | --- |\n")
	for _, j := range r.Jobs {
		md.WriteString(markdownRow(j.Title, string(j.State), j.why(now)))
	}
	for _, task := range r.NotRun {
		md.WriteString(markdownRow(task, "not run", r.NotRunReason))
	}
	if partial := r.partial(); len(partial) > 0 {
		fmt.Fprintf(&md, "\nRead so far: %s.\n", text.Markdown(strings.Join(partial, ", ")))
	}
	return md.String()
}

// SARIF is the review for a code scanning service. Refuted findings are left out
// rather than marked as suppressed, a mark that GitHub ignores.
func (r Review) SARIF(version string) sarif.Log {
	standing := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Record) bool { return !Stands(f) })
	log := sarif.Log{Version: version, Root: r.Path, Findings: standing}
	for _, j := range r.Jobs {
		log.Tasks = append(log.Tasks, j.Title)
		if j.Incomplete() {
			log.Failures = append(log.Failures, fmt.Sprintf("%s: %s: %s", j.Title, j.State, j.Reason))
		}
	}
	if len(r.NotRun) > 0 {
		log.Failures = append(log.Failures, r.notRun())
	}
	return log
}

func markdownRow(cells ...string) string {
	for i, c := range cells {
		cells[i] = text.Markdown(c)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func endParagraph(md *strings.Builder) {
	if !strings.HasSuffix(md.String(), "\n\n") {
		md.WriteString("\n")
	}
}
