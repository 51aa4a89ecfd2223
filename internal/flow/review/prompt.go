package review

import (
	_ "embed"
	"fmt"
	"strings"

	"nightshift/internal/finding"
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
	maxRulesBytes = 12 << 10
	// maxRecalled bounds the earlier findings that one prompt lists.
	maxRecalled = 100
)

// reviewPrompt puts the code before the closing instructions, which a model then
// has freshest in mind.
func reviewPrompt(task Task, instructions string, snap *snapshot.Snapshot, s slice, recalled []store.Finding) string {
	var p strings.Builder
	fmt.Fprintf(&p, "You are reviewing the project in your working directory. You cannot change it, and nobody can answer questions.\n\n"+
		"# Task: %s\n\n%s\n", task.Name, terminated(task.prompt))
	writeRules(&p, snap)
	writeCode(&p, s)
	writeRecalled(&p, recalled)
	fmt.Fprintf(&p, "# How to review\n\n%s", instructions)
	return p.String()
}

// writeRules passes on the files that the agent's safe flags keep it from loading.
func writeRules(p *strings.Builder, snap *snapshot.Snapshot) {
	previous := ""
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		rules, _ := readText(snap, name) // most projects have neither
		if rules = strings.TrimSpace(rules); rules == "" || rules == previous || rules == "@AGENTS.md" {
			continue
		}
		previous = rules
		if len(rules) > maxRulesBytes {
			rules = strings.ToValidUTF8(rules[:maxRulesBytes], "") + "\n…"
		}
		fmt.Fprintf(p, "# The project's conventions, from %s\n\n%s\n", name, terminated(text.Fence(rules, "")))
	}
}

func writeCode(p *strings.Builder, s slice) {
	p.WriteString("# Code to review\n\nEach line starts with its number.")
	for _, piece := range s {
		if piece.Marked {
			p.WriteString(" Where changes are shown, `+` marks a new line and `-` a removed one: review those, and what they affect.")
			break
		}
	}
	p.WriteString("\n\n")
	for _, piece := range s {
		fmt.Fprintf(p, "## %q", piece.Path)
		if piece.Marked {
			p.WriteString(", changes")
		}
		if piece.Cut {
			p.WriteString(", in part (a later review gets the rest)")
		}
		fmt.Fprintf(p, "\n%s\n", piece.Text)
	}
}

func writeRecalled(p *strings.Builder, recalled []store.Finding) {
	var open, dismissed strings.Builder
	for _, f := range recalled {
		list := &open
		if f.State == finding.Dismissed {
			list = &dismissed
		}
		fmt.Fprintf(list, "%s (%s, was at %s): %s\n", f.ID, f.Severity.Label(), text.Line(f.Place(), 200), text.Line(f.Summary, 300))
	}
	if open.Len() > 0 {
		fmt.Fprintf(p, "# Earlier findings in these files\n\n"+
			"Check each. If it still holds, report it again with its id; if it has been mended, list it as resolved.\n\n%s\n", &open)
	}
	if dismissed.Len() > 0 {
		fmt.Fprintf(p, "# Findings that the owner has dismissed\n\nDo not report these again.\n\n%s\n", &dismissed)
	}
}

// recall picks the earlier findings that bear on a slice.
func recall(known []store.Finding, task string, s slice) (recalled []store.Finding) {
	for _, f := range known {
		_, inSlice := s.find(f.File)
		if inSlice && (f.State == finding.Dismissed || f.Active() && f.Task == task) && len(recalled) < maxRecalled {
			recalled = append(recalled, f)
		}
	}
	return recalled
}

// refutePrompt gives the claims with none of the first reviewer's conversation.
func refutePrompt(instructions string, claims []store.Finding) string {
	var p strings.Builder
	fmt.Fprintf(&p, "You are giving a second opinion on the project in your working directory. You cannot change it.\n\n%s", instructions)
	for _, f := range claims {
		fmt.Fprintf(&p, "\n## Claim %s, at %q\n\n%s %s\n", f.ID, f.Place(), text.Line(f.Summary, 500), text.Line(f.Detail, 2000))
		for i, line := range f.Code.Lines {
			p.WriteString(row{number: f.Code.FirstLine + i, text: line}.format(false))
		}
	}
	return p.String()
}
