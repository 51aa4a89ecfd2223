package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"nightshift/internal/engine"
	"nightshift/internal/finding"
	"nightshift/internal/steps"
	"nightshift/internal/text"
)

// CauseUnusable is why a job fails when the agent answered, but with no review.
const CauseUnusable = "unusable_answer"

// maxReported is far more than a slice can honestly hold.
const maxReported = 500

// report is what one look at the code found.
type report struct {
	findings []finding.Finding
	// knownIDs gives, for each finding, the earlier one that it claims to repeat.
	knownIDs []string
	resolved []string
}

func (r report) knownID(i int) string {
	if i < len(r.knownIDs) {
		return r.knownIDs[i]
	}
	return ""
}

// structuredReview is review.schema.json.
type structuredReview struct {
	Findings []struct {
		Severity string `json:"severity"`
		File     string `json:"file"`
		Line     int    `json:"line"`
		Summary  string `json:"summary"`
		Detail   string `json:"detail"`
		Fix      string `json:"fix"`
		KnownID  string `json:"known_id"`
	} `json:"findings"`
	Resolved []string `json:"resolved"`
	Blocked  string   `json:"blocked"`
}

// readAnswer never lets an answer that is no review pass for a clean one.
func readAnswer(answer steps.Answer) (report, error) {
	r, err := parseAnswer(answer)
	if err != nil {
		return report{}, &engine.Fault{Cause: CauseUnusable, Err: fmt.Errorf("%s gave no review: %w", answer.Agent, err)}
	}
	return r, nil
}

func parseAnswer(answer steps.Answer) (report, error) {
	var structured structuredReview
	if decodeStructured(answer, &structured) && structured.Findings != nil {
		return structured.report()
	}
	findings, err := finding.ParseText(answer.Text)
	switch {
	case errors.Is(err, finding.ErrUnusable):
		return report{}, fmt.Errorf("it answered %q", text.Line(answer.Text, 200))
	case err != nil:
		return report{}, err
	case len(findings) == 0 && answer.ToolCalls > 0 && answer.FailedCalls == answer.ToolCalls:
		return report{}, errors.New("every tool that it tried was denied or failed")
	}
	return report{findings: findings}, nil
}

// decodeStructured also takes JSON that came as the text of the answer.
func decodeStructured[T any](answer steps.Answer, into *T) bool {
	data := []byte(answer.Structured)
	if len(data) == 0 {
		data = []byte(strings.TrimPrefix(strings.Trim(answer.Text, "` \r\n"), "json"))
	}
	return json.Unmarshal(data, into) == nil
}

func (s structuredReview) report() (report, error) {
	switch {
	case len(s.Findings) > maxReported:
		return report{}, fmt.Errorf("it listed %d findings, and the limit is %d", len(s.Findings), maxReported)
	case len(s.Findings) == 0 && strings.TrimSpace(s.Blocked) != "":
		return report{}, errors.New(text.Line(s.Blocked, 300))
	}
	r := report{resolved: s.Resolved}
	for _, f := range s.Findings {
		severity, ok := finding.ParseSeverity(f.Severity)
		if !ok {
			severity = finding.Low
		}
		if strings.TrimSpace(f.Summary) == "" {
			f.Summary, f.Detail = f.Detail, ""
		}
		if strings.TrimSpace(f.Summary) == "" {
			return report{}, errors.New("one of its findings says nothing")
		}
		r.knownIDs = append(r.knownIDs, f.KnownID)
		r.findings = append(r.findings, finding.Finding{
			Severity: severity, File: text.Line(f.File, 1000), Line: max(f.Line, 0),
			Summary: text.Line(f.Summary, 500), Detail: text.Line(f.Detail, 4000), Fix: text.Line(f.Fix, 2000),
		})
	}
	return r, nil
}
