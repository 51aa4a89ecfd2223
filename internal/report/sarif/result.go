package sarif

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"nightshift/internal/finding"
)

func newResult(r finding.Record, ruleIndex int, fingerprint string) result {
	return result{
		RuleID:              ruleID(r.Task),
		RuleIndex:           ruleIndex,
		Level:               level(r.Severity),
		Message:             describe(r.Finding),
		Locations:           []location{{locate(r.Finding)}},
		PartialFingerprints: fingerprints{fingerprint},
		Properties:          properties{ID: r.ID, Verified: r.Verified},
	}
}

func level(severity finding.Severity) string {
	switch severity {
	case finding.High:
		return "error"
	case finding.Medium:
		return "warning"
	default:
		return "note"
	}
}

func describe(f finding.Finding) message {
	paragraphs := []string{cmp.Or(f.Summary, "(no description)")}
	if f.Detail != "" {
		paragraphs = append(paragraphs, f.Detail)
	}
	if f.Fix != "" {
		paragraphs = append(paragraphs, "Fix: "+f.Fix)
	}
	if !f.Verified && f.File != "" {
		paragraphs = append(paragraphs, "Unverified: "+f.Place()+" is not in the code that was reviewed.")
	}
	return plainText(strings.Join(paragraphs, "\n\n"))
}

// locate points at the project itself when a finding has no file inside it,
// because GitHub refuses a whole log for one result without a location.
func locate(f finding.Finding) physicalLocation {
	file := url.URL{Path: "."}
	if fs.ValidPath(f.File) {
		file.Path = f.File
	}
	// A colon in the first segment would be read as the end of a scheme.
	place := physicalLocation{ArtifactLocation: artifactLocation{strings.ReplaceAll(file.EscapedPath(), ":", "%3A"), rootID}}
	if !f.Verified || f.Line <= 0 {
		return place
	}
	place.Region = region{f.Line, f.Line, artifactContent{citedLine(f)}}
	if lines := f.Code.Lines; len(lines) > 1 {
		place.ContextRegion = region{f.Code.FirstLine, f.Code.FirstLine + len(lines) - 1, artifactContent{strings.Join(lines, "\n")}}
	}
	return place
}

func citedLine(f finding.Finding) string {
	if i := f.Line - f.Code.FirstLine; i >= 0 && i < len(f.Code.Lines) {
		return f.Code.Lines[i]
	}
	return ""
}

// fingerprintAll identifies each record by its task, its file and the text of
// its line, which outlast rewording and edits elsewhere in the file. The summary
// stands in where there is no line. Records that agree in all of these are
// numbered from the top of the file, so their order in the log does not matter.
func fingerprintAll(records []finding.Record) []string {
	order := make([]int, len(records))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(records[a].Line, records[b].Line), cmp.Compare(records[a].Summary, records[b].Summary))
	})
	prints := make([]string, len(records))
	seen := map[[sha256.Size]byte]int{}
	for _, i := range order {
		r := records[i]
		content := cmp.Or(strings.Join(strings.Fields(citedLine(r.Finding)), ""), r.Summary)
		sum := sha256.Sum256([]byte(r.Task + "\x00" + r.File + "\x00" + content))
		seen[sum]++
		prints[i] = fmt.Sprintf("%x:%d", sum[:8], seen[sum])
	}
	return prints
}
