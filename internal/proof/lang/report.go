package lang

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"iter"
	"regexp"
	"strings"
	"sync"
)

// JSONLines decodes a report of one JSON object to a line, and skips any other line.
func JSONLines[T any](report []byte) iter.Seq[T] {
	return func(yield func(T) bool) {
		for line := range bytes.Lines(report) {
			var event T
			if json.Unmarshal(line, &event) == nil && !yield(event) {
				return
			}
		}
	}
}

// ReadEvents decodes the report that our own reporters write: a line for each test,
// with its group, path, status (started, passed, failed or skipped) and message.
func ReadEvents(report []byte) []Result {
	type event struct {
		Group, Status, Message string
		Path                   []string
	}
	var results []Result
	for e := range JSONLines[event](report) {
		results = append(results, Result{Group: e.Group, Path: e.Path, Outcome: Judge(e.Status, e.Message), Message: e.Message})
	}
	return results
}

var (
	assertionError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[^\n]*(assert|expect[(e]|snapshot|comparison|^Failed: DID NOT)`)
	})
	runtimeError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\W*(Type|Reference|Range|Syntax|Name|Attribute|Value|Key|Index)Error\b|(?i:unexpected)`)
	})
)

// Judge is the outcome for a runner's status. The failure's message, which starts with
// the error's type, only tells an assertion from a crash.
func Judge(status, message string) Outcome {
	errorType, _, _ := strings.Cut(message, ":")
	switch {
	case status == "passed":
		return Passed
	case status == "started":
		return Started
	case status != "failed":
		return NoResult
	case assertionError().MatchString(message) && !runtimeError().MatchString(errorType):
		return Failed
	default:
		return Crashed
	}
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Skipped *struct{}     `xml:"skipped"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

// ReadJUnit decodes JUnit XML, also several documents one after another.
func ReadJUnit(report []byte) []Result {
	var results []Result
	decoder := xml.NewDecoder(bytes.NewReader(report))
	for {
		token, err := decoder.Token()
		if err != nil {
			return results
		}
		var test junitCase
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testcase" && decoder.DecodeElement(&test, &start) == nil {
			results = append(results, test.result())
		}
	}
}

func (c junitCase) result() Result {
	result := Result{Group: c.Class, Path: []string{c.Name}, Outcome: Passed}
	switch {
	case c.Skipped != nil:
		result.Outcome = NoResult
	case c.Error != nil:
		result.Outcome, result.Message = Crashed, c.Error.String()
	case c.Failure != nil:
		// Many runners file exceptions under failures too.
		result.Message = c.Failure.String()
		result.Outcome = Judge("failed", result.Message)
	}
	return result
}

func (p *junitProblem) String() string {
	return strings.TrimSpace(p.Type + " " + p.Message + " " + strings.TrimSpace(p.Text))
}
