package report

import (
	"fmt"
	"strings"
	"time"

	"nightshift/internal/text"
)

// Status is the installation at a glance.
type Status struct {
	Home string `json:"home"`
	// Config is empty if there is no file.
	Config    string `json:"config"`
	Database  string `json:"database"`
	DigestDir string `json:"digest_dir"`
	Windows   string `json:"windows"`
	// NextWindow is now, while a window is open.
	NextWindow time.Time `json:"next_window"`
	// Next is the pair that the rotation would serve, going by the last look.
	Next       *Pair     `json:"next"`
	Budget     Budget    `json:"budget"`
	Projects   []Project `json:"projects"`
	Unfinished []Job     `json:"unfinished"`
	Recent     []Job     `json:"recent"`
}

// Pair is one task on one project.
type Pair struct {
	Project string `json:"project"`
	Task    string `json:"task"`
}

// Status shows the schedule, the budget, each project's coverage, and the latest jobs.
func (t Terminal) Status(s Status) {
	config, window, next := s.Config, "open now", "nothing is due"
	if config == "" {
		config = "none yet; `nightshift init` sets up nightly reviews"
	}
	if s.NextWindow.After(t.Now) {
		window = "next opens " + text.When(s.NextWindow, t.Now)
	}
	if s.Next != nil {
		next = s.Next.Project + " · " + s.Next.Task
	}
	t.table("", [][]cell{
		{{"config", faint}, {config, plain}},
		{{"state", faint}, {s.Database, plain}},
		{{"digests", faint}, {s.DigestDir, plain}},
		{{"windows", faint}, {s.Windows + ", " + window, plain}},
		{{"next", faint}, {next, plain}},
	})

	t.heading("Budget left")
	var rows [][]cell
	for _, a := range s.Budget.Agents {
		rows = append(rows, a.rows(t.Now)...)
	}
	t.table("  ", append(rows, []cell{{"all", plain}, {s.Budget.daily(), plain}}))

	for _, p := range s.Projects {
		t.project(p)
	}
	if len(s.Unfinished) > 0 {
		t.heading("Unfinished jobs")
		t.jobs("  ", s.Unfinished)
	}
	if len(s.Recent) > 0 {
		t.heading("Latest jobs")
		t.jobs("  ", s.Recent)
	}
}

func (t Terminal) project(p Project) {
	t.heading(text.Line(p.Name, 80))
	about := p.Path + " · " + p.Findings.String()
	if !p.Scheduled {
		about += " · not scheduled"
	}
	t.hang("  ", about, faint)
	if p.Missing {
		t.hang("  ", "The folder is missing: restore it, or correct its path in the config.", red)
	}
	var rows [][]cell
	for _, c := range p.Coverage {
		switch {
		case c.Problem != "":
			rows = append(rows, []cell{{c.Task, plain}, {c.Problem, red}})
		case c.Looked && c.Files > 0:
			rows = append(rows, []cell{{c.Task, plain}, {bar(c.Covered, c.Files) + " " + c.String(), plain}})
		default:
			rows = append(rows, []cell{{c.Task, plain}, {c.String(), faint}})
		}
	}
	t.table("  ", rows)
}

// String is such as "40% of 120 files covered, 3 changed".
func (c Coverage) String() string {
	switch {
	case !c.Looked:
		return "not looked at yet"
	case c.Files == 0:
		return "no files for this task"
	}
	words := fmt.Sprintf("%d%% of %s covered", c.Percent(), text.Plural(c.Files, "file"))
	if c.Changed > 0 {
		words += fmt.Sprintf(", %d changed", c.Changed)
	}
	return words
}

// bar fills part of whole cells, or of twelve if there are more. It shows some as
// long as there is some.
func bar(part, whole int) string {
	const widest = 12
	cells := min(whole, widest)
	filled := part * cells / max(whole, 1)
	if part > 0 {
		filled = max(filled, 1)
	}
	return strings.Repeat("▓", filled) + strings.Repeat("░", cells-filled)
}

func (a Agent) runs() string {
	today := min(a.RunsToday.Left(), a.RunsThisWeek.Left())
	return fmt.Sprintf("%s %d of %d runs left today · %d of %d this week",
		bar(today, a.RunsToday.Cap), today, a.RunsToday.Cap, a.RunsThisWeek.Left(), a.RunsThisWeek.Cap)
}

func (q Quota) describe(now time.Time) string {
	return fmt.Sprintf("%.0f%% of its %s limit left, until %s", max(100-q.UsedPercent, 0), q.Window, text.When(q.ResetsAt, now))
}

func (b Budget) daily() string {
	words := fmt.Sprintf("%d of %d turns left today · %s", b.Turns.Left(), b.Turns.Cap, text.Plural(b.Tokens.Used, "token"))
	if b.Tokens.Cap > 0 {
		words += fmt.Sprintf(" of %d", b.Tokens.Cap)
	}
	if b.MaxUSD > 0 {
		words += fmt.Sprintf(" and $%.2f of $%.2f", b.CostUSD, b.MaxUSD)
	} else if b.CostUSD >= halfCent {
		words += fmt.Sprintf(" and $%.2f at list price", b.CostUSD)
	}
	return words + " spent"
}

func (a Agent) rows(now time.Time) (rows [][]cell) {
	add := func(words string, s style) { rows = append(rows, []cell{{}, {words, s}}) }
	if a.Login != nil {
		add(fmt.Sprintf("version %s, at %s", a.Version, a.Path), plain)
		if a.LoggedIn {
			add("logged in; paid by: "+a.Payer, plain)
		}
	}
	if !a.Enabled {
		add("not enabled", faint)
	} else if a.Found {
		add(a.runs(), plain)
	}
	for _, q := range a.Quota {
		add(q.describe(now), plain)
	}
	if a.Problem != "" {
		add(a.Problem, yellow)
	}
	rows[0][0].text = a.Name
	return rows
}

// Agents shows each agent's installation, login and budget.
func (t Terminal) Agents(agents []Agent) {
	var rows [][]cell
	for _, a := range agents {
		rows = append(rows, a.rows(t.Now)...)
	}
	t.table("", rows)
}
