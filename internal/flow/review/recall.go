package review

import (
	"fmt"
	"slices"
	"strings"

	"nightshift/internal/finding"
	"nightshift/internal/snapshot"
	"nightshift/internal/store"
	"nightshift/internal/text"
)

// maxRecalled bounds the earlier findings that one prompt lists.
const maxRecalled = 100

// recall picks the earlier findings that bear on a slice, the task's own first.
func recall(known []store.Finding, task string, snap *snapshot.Snapshot, s slice) []store.Finding {
	var own, dismissed []store.Finding
	for _, f := range known {
		_, inSlice := s.find(f.File)
		switch {
		case f.State == finding.Dismissed && inSlice && f.Task != DeadLinks:
			dismissed = append(dismissed, f)
		case !f.Active() || !slices.Contains(f.Tasks, task):
		// A finding can be mended in a file that it only mentions. One that is in no
		// file would otherwise never be looked at again.
		case inSlice, s.mentionedIn(f.Detail + "\n" + f.Fix + "\n" + f.Challenge.Reason), hashOf(snap, f.File) == "":
			own = append(own, f)
		}
	}
	recalled := slices.Concat(own, dismissed)
	return recalled[:min(len(recalled), maxRecalled)]
}

func (s slice) mentionedIn(prose string) bool {
	return slices.ContainsFunc(s, func(p piece) bool { return strings.Contains(prose, p.Path) })
}

func writeRecalled(p *strings.Builder, recalled []store.Finding) {
	var open, refuted, dismissed strings.Builder
	for _, f := range recalled {
		about := f.Severity.Label()
		if f.File != "" {
			about += ", was at " + text.Line(f.Place(), 200)
		}
		line := fmt.Sprintf("%s (%s): %s\n", f.ID, about, text.Line(f.Summary, 300))
		switch {
		case f.State == finding.Dismissed:
			dismissed.WriteString(line)
		case f.Challenge.Outcome == finding.Refuted:
			refuted.WriteString(line + "  Refuted: " + text.Line(f.Challenge.Reason, 400) + "\n")
		case f.Detail != "":
			open.WriteString(line + "  Detail: " + text.Line(f.Detail, 400) + "\n")
		default:
			open.WriteString(line)
		}
	}
	section := func(title, instruction, list string) {
		if list != "" {
			fmt.Fprintf(p, "# %s\n\n%s\n\n%s\n", title, instruction, list)
		}
	}
	section("Earlier findings", "Check each. If it still holds, report it again with its id. If you see that it has been mended, "+
		"leave it out, and put its id under `resolved` if your answer is structured.", open.String())
	section("Findings that were refuted", "Report one again, with its id, only if a change has undone the reason given.", refuted.String())
	section("Findings that the owner has dismissed", "Do not report these again.", dismissed.String())
}
