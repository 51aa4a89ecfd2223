package browser

import (
	"errors"
	"os"
	"slices"
	"strings"

	"nightshift/internal/redact"
	"nightshift/internal/text"
)

const (
	// maxSentence is the most runes in a problem or a console error.
	maxSentence = 1000
	// maxProblems bounds the list for a prompt. The log has them all.
	maxProblems = 12
)

// view names a screenshot.
type view string

const (
	light   view = "light"
	dark    view = "dark"
	failure view = "failure"
)

// evidence turns a report into files and a result, with no secret in their text.
type evidence struct {
	prefix   string
	redactor *redact.Redactor
}

func (e evidence) keep(found report) (Result, error) {
	output := e.clean(found.ServerOutput)
	problems := e.sentences(found.Problems)
	result := Result{
		Passed: len(problems) == 0, Steps: found.Steps, Assertions: found.Assertions,
		Problems: problems, ConsoleErrors: e.sentences(found.ConsoleErrors),
	}
	if len(problems) > maxProblems { // The last may be the sandbox's advice.
		result.Problems = slices.Concat(problems[:maxProblems-1], problems[len(problems)-1:])
	}
	if found.BlameServer {
		result.Problems = append(result.Problems, lastWords(output))
	}
	for _, v := range []view{failure, light, dark} {
		path := e.prefix + "-" + string(v) + ".png"
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) { // an earlier run's
			return Result{}, err
		}
		if image, taken := found.Screenshots[v]; taken {
			if err := os.WriteFile(path, image, 0o600); err != nil {
				return Result{}, err
			}
			result.Screenshots = append(result.Screenshots, path)
		}
	}
	log := section("Problems", problems...) + section("Browser", e.sentences(found.Journal)...) + section("Dev server", output)
	if err := os.WriteFile(e.prefix+".log", []byte(log), 0o600); err != nil {
		return Result{}, err
	}
	return result, nil
}

// clean drops escape sequences first, since one in a secret would hide it.
func (e evidence) clean(s string) string {
	return strings.TrimSpace(e.redactor.String(text.Terminal(s)))
}

func (e evidence) sentence(s string) string { return text.Line(e.clean(s), maxSentence) }

func (e evidence) sentences(raw []string) (clean []string) {
	for _, s := range raw {
		clean = append(clean, e.sentence(s))
	}
	return clean
}

// lastWords leaves out the frames of Node's stack traces, which would crowd out the message above them.
func lastWords(output string) string {
	const lead = "The dev server's last output: "
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.HasPrefix(line, " ") && strings.HasPrefix(strings.TrimSpace(line), "at ")
	})
	runes := []rune(text.Line(strings.Join(lines, " "), 0))
	if len(runes) == 0 {
		return "The dev server printed nothing."
	}
	return lead + string(runes[max(len(runes)+len(lead)-maxSentence, 0):])
}

func section(title string, lines ...string) string {
	body := strings.Join(lines, "\n")
	if body == "" {
		return ""
	}
	return "== " + title + "\n" + body + "\n\n"
}
