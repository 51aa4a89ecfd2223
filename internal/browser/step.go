package browser

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Step is one thing to do or to expect. [Instructions] says what the fields hold.
type Step struct {
	Action string `json:"action"`
	Target string `json:"target"`
	Value  string `json:"value"`
}

const (
	open          = "open"
	click         = "click"
	fill          = "fill"
	press         = "press"
	expectText    = "expect_text"
	expectVisible = "expect_visible"
	expectAbsent  = "expect_absent"
	expectURL     = "expect_url"

	maxSteps     = 40
	maxStepBytes = 2000
)

// StepsSchema is the JSON Schema of a list of steps. It is valid in OpenAI's strict mode.
const StepsSchema = `{
  "type": "array",
  "items": {
    "type": "object",
    "properties": {
      "action": {"type": "string", "enum": ["open", "click", "fill", "press", "expect_text", "expect_visible", "expect_absent", "expect_url"]},
      "target": {"type": "string", "description": "A CSS selector or visible text; a path for open and expect_url; else empty."},
      "value": {"type": "string", "description": "The text for fill and expect_text; the key for press; else empty."}
    },
    "required": ["action", "target", "value"],
    "additionalProperties": false
  }
}`

// Instructions tell a coding agent how to ask for a browser test.
const Instructions = "Do not drive a browser yourself. In the `browser` field of your answer, list up to 40 steps that show your " +
	"change working; nightshift starts the dev server and runs them in Chromium, from the project's first page. A step is " +
	"{action, target, value}, with \"\" for what it does not use: `open` (target: a path such as /cart), `click` (target), " +
	"`fill` (target; value: the text, or an option of a select), `press` (value: a key such as Enter or Control+k; target optional), " +
	"`expect_text` (value: whole words that show; target optional), `expect_visible` (target), `expect_absent` (target) and " +
	"`expect_url` (target: the path). Any other target is a plain CSS selector, or an element's visible text, label or placeholder. " +
	"Steps wait by themselves. Include an expectation that would fail without your change. An uncaught exception, a console " +
	"error or an HTTP error status fails the test. If the change shows on no page, leave the list empty."

func (s Step) isAssertion() bool { return strings.HasPrefix(s.Action, "expect_") }

// describe does not escape, since an escaped secret could slip past redaction.
func (s Step) describe() string {
	words := []string{s.Action}
	for _, field := range []string{s.Target, s.Value} {
		if field != "" {
			words = append(words, `"`+field+`"`)
		}
	}
	return strings.Join(words, " ")
}

// faultsOf says what is wrong with the steps, before anything is started.
func faultsOf(steps []Step) (faults []string) {
	if len(steps) > maxSteps {
		return []string{fmt.Sprintf("There are %d steps; list at most %d.", len(steps), maxSteps)}
	}
	for i, step := range steps {
		if len(step.Action)+len(step.Target)+len(step.Value) > maxStepBytes {
			faults = append(faults, fmt.Sprintf("Step %d is too long; keep it within %d bytes.", i+1, maxStepBytes))
		} else if fault := step.fault(); fault != "" {
			faults = append(faults, fmt.Sprintf("Step %d (%s) cannot run: %s.", i+1, step.describe(), fault))
		}
	}
	return faults
}

func (s Step) fault() string {
	switch s.Action {
	case open, expectURL:
		if !isPath(s.Target) {
			return "its target must be a path on the dev server, such as /cart"
		}
	case click, fill, expectVisible, expectAbsent:
		if strings.TrimSpace(s.Target) == "" {
			return "its target must be a CSS selector or visible text"
		}
	case expectText:
		if strings.TrimSpace(s.Value) == "" {
			return "its value must be the text to expect"
		}
		return ""
	case press:
		if _, known := parseKey(s.Value); !known {
			return "its value must be one character or one of " + strings.Join(slices.Sorted(maps.Keys(keyCodes())), ", ") +
				", after any of Alt+, Control+, Meta+ and Shift+"
		}
		return ""
	default:
		return "the actions are open, click, fill, press, expect_text, expect_visible, expect_absent and expect_url"
	}
	// An expectation that was put here would otherwise pass unchecked.
	if s.Value != "" && s.Action != fill {
		return "it takes no value; to look for text, use expect_text"
	}
	return ""
}

// isPath reports whether target stays on the server, however a browser reads it.
func isPath(target string) bool {
	_, err := url.Parse(target)
	return err == nil && strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "//") && !strings.HasPrefix(target, `/\`)
}
