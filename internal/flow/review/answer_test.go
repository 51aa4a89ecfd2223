package review

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/finding"
	"nightshift/internal/redact"
	"nightshift/internal/steps"
)

func structured(format string, args ...any) steps.Answer {
	return steps.Answer{Structured: json.RawMessage(fmt.Sprintf(format, args...))}
}

func TestEveryFormOfAnAnswerGivesTheSameFinding(t *testing.T) {
	const object = `{"findings": [{"severity": "HIGH", "file": "a.go", "line": 3, "summary": "it races"}], "blocked": ""}`
	want := []finding.Finding{{Severity: finding.High, File: "a.go", Line: 3, Summary: "it races"}}
	for name, answer := range map[string]steps.Answer{
		"structured":       structured(object),
		"JSON as text":     {Text: object},
		"fenced":           {Text: "```json\r\n" + object + "\r\n```\r\n"},
		"after prose":      {Text: "No issues in b.go. Here is the rest:\n\n```json\n" + object + "\n```"},
		"a finding line":   {Text: "- HIGH `a.go:3` — it races", Structured: json.RawMessage("null")},
		"loose types":      structured(`{"findings": [{"severity": " critical", "file": "a.go", "line": "3-9", "summary": "it\nraces", "fix": null}], "blocked": false}`),
		"line in the file": structured(`{"findings": [{"severity": "high", "file": "a.go:3", "line": 0, "summary": "it races"}]}`),
		"partly blocked":   structured("%s", strings.Replace(object, `""`, `"I could not run the tests"`, 1)),
	} {
		got, err := parseAnswer(answer, nil)
		if diff := cmp.Diff(want, got.findings); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestACleanAnswer(t *testing.T) {
	answers := []steps.Answer{
		{Text: "No findings."},
		{Text: "No findings.", ToolCalls: 2, FailedCalls: 1},
		{Text: `{"findings": []}`, ToolCalls: 1, FailedCalls: 1},
	}
	for _, blocked := range []string{
		`""`, `" "`, `"none"`, `"None."`, `"N/A"`, `"n/a"`, `"(none)"`, `"-"`, `"No"`, `"not blocked"`, `false`, `null`, `"\"\""`,
		`"None — review completed."`, `"No. I reviewed every file."`,
	} {
		answers = append(answers, structured(`{"findings": [], "resolved": [], "blocked": %s}`, blocked))
	}
	for _, answer := range answers {
		if got, err := parseAnswer(answer, nil); err != nil || len(got.findings) > 0 {
			t.Errorf("%s%s gives %v, %v", answer.Text, answer.Structured, got.findings, err)
		}
	}
}

func TestAnAnswerThatIsNoReview(t *testing.T) {
	for want, answers := range map[string][]steps.Answer{
		"blocked: No": {
			structured(`{"findings": [], "blocked": "No access to the files"}`),
			structured(`{"findings": [], "blocked": "None of the files could be read"}`),
			structured(`{"blocked": "No, I won't"}`),
		},
		"blocked: true": {structured(`{"findings": [], "blocked": true}`)},
		"blocked: 无法":   {structured(`{"findings": [], "blocked": "无法读取文件"}`)},
		"empty":         {{}, {Text: " \n"}, structured(`{}`), structured(`{"findings": null}`)},
		"it answered":   {{Text: "Done."}, {Text: `{"findings": [`}, {Text: `{"verdicts": []}`}},
		"every tool":    {{Text: "No findings.", ToolCalls: 1, FailedCalls: 1}, {Text: `{"findings": []}`, ToolCalls: 2, FailedCalls: 2}},
		"says nothing":  {structured(`{"findings": [{"severity": "HIGH"}]}`)},
		"limit is 500":  {structured(`{"findings": [%s{}]}`, strings.Repeat("{},", maxReported))},
	} {
		for _, answer := range answers {
			if _, err := parseAnswer(answer, nil); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.80s%.80s: got %v, want %q", answer.Text, answer.Structured, err, want)
			}
		}
	}
}

func TestACutLeavesNoHalfOfASecret(t *testing.T) {
	const secret = "swordfish-0123456789"
	redactor := redact.New(nil, secret)
	got, err := parseAnswer(structured(`{"findings": [{"summary": "%s %s"}]}`, strings.Repeat("x", 485), secret), redactor)
	if err != nil || strings.Contains(got.findings[0].Summary, "sword") {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = parseAnswer(steps.Answer{Text: strings.Repeat("x", 185) + " " + secret}, redactor)
	if err == nil || strings.Contains(err.Error(), "sword") {
		t.Errorf("got %v", err)
	}
}

func TestRedactionLeavesPlacesAlone(t *testing.T) {
	for _, place := range []string{"auth/token.go:12345", "secret.py:41", "bin/password:7", "keys/api_key.ts:100", "web/@me/a.ts:3"} {
		for _, line := range []string{"- HIGH `%s` — it leaks", "- HIGH %s: it leaks"} {
			got, err := parseAnswer(steps.Answer{Text: fmt.Sprintf(line, place)}, nil)
			if err != nil || got.findings[0].Place() != place || got.findings[0].Summary != "it leaks" {
				t.Errorf("%s: got %+v, %v", place, got.findings, err)
			}
		}
	}
}

func TestReadVerdicts(t *testing.T) {
	refuted := finding.Challenge{Outcome: finding.Refuted, Reason: "`a.go:2` locks"}
	for text, want := range map[string]finding.Challenge{
		"f3 refuted: `a.go:2` locks":                             refuted,
		"Sure.\n\n1. **Claim F3** — **Refuted**. `a.go:2` locks": refuted,
		"f3: upheld": {Outcome: finding.Upheld},
		"{\"verdicts\": [{\"id\": \"F3 \", \"outcome\": \"Refuted\", \"reason\": \"`a.go:2` locks\"}]}": refuted,
		"f3 upheld: it races\nf3 refuted: it does not":                                                  {Outcome: finding.Unsure, Reason: "the second reviewer gave two verdicts"},
		"f3 is not refuted":          {},
		"f3: refuted.":               {},
		"f3 refuted? No, it holds":   {},
		"f31 refuted: another claim": {},
		`{"verdicts": [{"id": "f3", "outcome": "wrong", "reason": "so"}]}`: {},
	} {
		if got := readVerdicts(steps.Answer{Text: text})["f3"]; got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add(`{"findings": [{"severity": "HIGH", "file": "a.go:1", "line": -3, "summary": "x"}], "resolved": ["f1"], "blocked": "n/a"}`)
	f.Add("- HIGH `a.go:3` — it races\nf1 refuted: no")
	f.Fuzz(func(t *testing.T, text string) {
		r, _ := parseAnswer(steps.Answer{Text: text}, nil)
		for _, f := range r.findings {
			if f.Summary == "" || f.Line < 0 || f.Severity == 0 || strings.ContainsRune(f.Summary+f.Detail+f.Fix, '\x1b') {
				t.Errorf("got %+v", f)
			}
		}
		for id, opinion := range readVerdicts(steps.Answer{Text: text}) {
			if opinion.Outcome == finding.Refuted && opinion.Reason == "" {
				t.Errorf("%s is refuted for no reason", id)
			}
		}
	})
}
