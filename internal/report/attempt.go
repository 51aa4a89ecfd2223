package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"nightshift/internal/agent"
	"nightshift/internal/finding"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

// Attempt is the record of one scheduled review that is kept beside the digests.
type Attempt struct {
	Job        store.JobID `json:"job"`
	Provider   string      `json:"provider"`
	Project    string      `json:"project"`
	Task       string      `json:"task"`
	Status     string      `json:"status"`
	FindingsMD string      `json:"findings_md"`
	StartedAt  time.Time   `json:"started_at"`
	DurationS  float64     `json:"duration_s"`
	Detail     string      `json:"detail"`
	Attempt    int         `json:"attempt"`
}

// NewAttempt describes an ended job and what it reported, with times in zone.
func NewAttempt(j Job, findings []finding.Record, zone *time.Location) Attempt {
	var md strings.Builder
	for _, f := range findings {
		place := ""
		if f.File != "" {
			place = text.Code(f.Place()) + " — "
		}
		fmt.Fprintf(&md, "- %s %s%s\n", f.Severity.Label(), place, text.Markdown(f.Summary))
	}
	if j.State == store.Done && len(findings) == 0 {
		md.WriteString("No findings.\n")
	}
	return Attempt{
		Job: j.ID, Provider: j.Agent, Project: j.Project, Task: j.Title, Status: j.runStatus(), FindingsMD: md.String(),
		StartedAt: cmp.Or(j.StartedAt, j.CreatedAt).In(zone), DurationS: j.Duration().Seconds(), Detail: j.Reason, Attempt: j.Attempt,
	}
}

// Path is where the attempt goes in the digest folder, without an extension.
func (a Attempt) Path() string {
	project := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			return r
		}
		return '-'
	}, text.Line(a.Project, 50))
	path := fmt.Sprintf("%s/%s-%s-%s", a.StartedAt.Format(time.DateOnly), project, a.Task, a.StartedAt.Format("150405"))
	if a.Attempt > 1 {
		path += fmt.Sprintf("-retry%d", a.Attempt-1)
	}
	return path
}

// Markdown is the attempt for people.
func (a Attempt) Markdown() string {
	return fmt.Sprintf("# %s\n\n%s · %s · %s\n\n%s", text.Markdown(a.Project+" · "+a.Task),
		a.StartedAt.Format(time.DateTime), a.Status, text.Markdown(a.Detail), a.FindingsMD)
}

// runStatus is the word for the job in run logs and attempt files.
func (j Job) runStatus() string {
	switch {
	case j.State == store.Done:
		return "ok"
	case j.Cause == string(agent.TimedOut):
		return "timeout"
	}
	return string(j.State)
}
