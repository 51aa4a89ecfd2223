package check

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"nightshift/internal/sandbox"
	"nightshift/internal/text"
)

// failure is a step that did not pass.
type failure struct {
	step   Step
	ended  sandbox.Result
	output io.Reader
}

// explain fills in what went wrong. The failures share the excerpt equally.
func (r *Result) explain(failures []failure, projectDir string, limit time.Duration) error {
	const forHeading = 400
	var names, parts []string
	for _, f := range failures {
		found, err := summarize(f.output, max(maxExcerpt/len(failures)-forHeading, forHeading))
		if err != nil {
			return fmt.Errorf("cannot read the check's log: %w", err)
		}
		name := text.Line(f.step.Name, 60)
		heading := fmt.Sprintf("%s failed with exit code %d.", name, f.ended.ExitCode)
		switch {
		case f.ended.TimedOut:
			heading = fmt.Sprintf("%s was stopped at the time limit of %s (check.timeout_s).", name, text.Duration(limit))
			if found.progress != "" {
				heading += " Its last sign of progress was: " + text.Line(found.progress, 100)
			}
		case found.missing != "" && (found.isSure || f.ended.ExitCode == exitNotFound):
			r.Missing = cmp.Or(r.Missing, found.missing)
			heading = fmt.Sprintf("%s needs %s, which was not found; install it, or add it to the project's dependencies.", name, found.missing)
		}
		names, parts = append(names, f.step.Name), append(parts, strings.TrimSpace(heading+"\n"+localize(found.text, projectDir)))
	}
	r.Failed, r.Excerpt = strings.Join(names, ", "), strings.Join(parts, "\n\n")
	return nil
}

// localize spells paths as they are in any tree of the project. The agent works in another one.
func localize(output, projectDir string) string {
	return twinFolder().ReplaceAllString(strings.ReplaceAll(output, projectDir+"/", ""), ownFolder+"/")
}
