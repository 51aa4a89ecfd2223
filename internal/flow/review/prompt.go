package review

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nightshift/internal/prompt"
	"nightshift/internal/snapshot"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

var (
	//go:embed prompts/review.schema.json
	reviewSchema []byte
	//go:embed prompts/refute.schema.json
	refuteSchema []byte
)

const (
	maxListedFiles = 20
)

// reviewPrompt puts the code before the closing instructions, which a model then
// has freshest in mind.
func reviewPrompt(task Task, snap *snapshot.Snapshot, s slice, recalled []store.Finding) string {
	var p strings.Builder
	p.WriteString("You are reviewing the project in your working directory. ")
	writeSetting(&p, snap)
	fmt.Fprintf(&p, "# Task: %s\n\n%s\n", task.Name, terminated(task.prompt))
	p.WriteString(prompt.Conventions(snap.ReadFile))
	writeCode(&p, s)
	writeRecalled(&p, recalled)
	fmt.Fprintf(&p, "# How to review\n\n%s", task.howToReview)
	return p.String()
}

// writeSetting keeps the model from reporting what only the snapshot lacks.
func writeSetting(p *strings.Builder, snap *snapshot.Snapshot) {
	p.WriteString("You cannot change or build it, and nobody can answer questions. It is a copy without git history, " +
		"ignored files, environment and key files, or agents' settings, so do not report those as missing.")
	var absent []string
	for _, file := range snap.Withheld() {
		if (file.Reason == snapshot.TooLarge || file.Reason == snapshot.Symlink) && len(absent) < maxListedFiles {
			absent = append(absent, strconv.Quote(file.Path))
		}
	}
	if len(absent) > 0 {
		fmt.Fprintf(p, " Links and very large files were left out too, such as %s.", strings.Join(absent, ", "))
	}
	p.WriteString("\n\n")
}

func writeCode(p *strings.Builder, s slice) {
	p.WriteString("# Files to review\n\nEach line starts with its number, and `…` stands for text that is left out.")
	if slices.ContainsFunc(s, func(p piece) bool { return p.Marked }) {
		p.WriteString(" Where a file is shown as changes, review the lines marked `+`, the loss of those marked `-`, " +
			"and what both affect. Its other lines are context.")
	}
	if slices.ContainsFunc(s, func(p piece) bool { return p.Unread }) {
		p.WriteString(" If a file has never been reviewed, do not take its context for sound: open it where the changes depend on it.")
	}
	p.WriteString("\n\n")
	for _, piece := range s {
		fmt.Fprintf(p, "## %q", piece.Path)
		if piece.Marked {
			p.WriteString(", changes")
		}
		if piece.Unread {
			p.WriteString(" to a file that has never been reviewed")
		}
		if piece.Cut {
			p.WriteString(", in part (a later review gets the rest)")
		}
		fmt.Fprintf(p, "\n%s\n", piece.Text)
	}
}

// refutePrompt gives the claims with none of the first reviewer's conversation.
func refutePrompt(task Task, snap *snapshot.Snapshot, claims []store.Finding) string {
	var p strings.Builder
	p.WriteString("You are giving a second opinion on the project in your working directory. ")
	writeSetting(&p, snap)
	p.WriteString(terminated(task.howToRefute))
	for _, f := range claims {
		fmt.Fprintf(&p, "\n## Claim %s", f.ID)
		if f.File != "" {
			fmt.Fprintf(&p, ", at %q", f.Place())
		}
		if f.File != "" && !f.Verified {
			p.WriteString(" (no such place was found; look for what it means)")
		}
		fmt.Fprintf(&p, "\n\nSummary: %s\n", text.Line(f.Summary, 500))
		if f.Detail != "" {
			fmt.Fprintf(&p, "Detail: %s\n", text.Line(f.Detail, 2000))
		}
		for i, line := range f.Code.Lines {
			p.WriteString(row{number: f.Code.FirstLine + i, text: line}.format(false))
		}
	}
	return p.String()
}
