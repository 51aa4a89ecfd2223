// Package sarif writes findings as a SARIF 2.1.0 log, with the properties that
// GitHub code scanning requires. Each task is a rule.
package sarif

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"nightshift/internal/finding"
)

// Log is the outcome of reviewing one project.
type Log struct {
	// Version is nightshift's own.
	Version string
	// Root is the project's absolute path. It may be empty.
	Root string
	// Tasks are those that ran, with or without findings.
	Tasks []string
	// Findings are those that stand. SARIF consumers close any that a log leaves out.
	Findings []finding.Record
	// Failures say what could not be reviewed. Any of them fails the run.
	Failures []string
}

// rootID stands for the project's folder in locations.
const rootID = "%SRCROOT%"

// Write writes log as indented JSON.
func Write(w io.Writer, log Log) error {
	records := log.Findings
	rules, ruleIndex := rulesFor(log.Tasks, records)
	results := make([]result, len(records))
	for i, fingerprint := range fingerprintAll(records) {
		results[i] = newResult(records[i], ruleIndex[ruleID(records[i].Task)], fingerprint)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(document{Version: sarifVersion, Schema: schemaURI, Runs: []run{{
		Tool:               tool{toolComponent{Name: "nightshift", Version: log.Version, Rules: rules}},
		Invocations:        []invocation{newInvocation(log.Failures)},
		OriginalURIBaseIDs: baseIDs(log.Root),
		Results:            results,
	}}})
	if err != nil {
		return fmt.Errorf("write SARIF: %w", err)
	}
	return nil
}

func ruleID(task string) string { return cmp.Or(task, "review") }

func rulesFor(tasks []string, records []finding.Record) ([]rule, map[string]int) {
	rules, index := []rule{}, map[string]int{}
	add := func(task string) {
		id := ruleID(task)
		if _, known := index[id]; known {
			return
		}
		index[id] = len(rules)
		rules = append(rules, rule{
			ID:               id,
			ShortDescription: plainText("nightshift " + id),
			FullDescription:  plainText("A problem found by the nightshift review task " + id + "."),
			Help:             plainText("Run nightshift review --task " + id + " to see the finding with its code."),
		})
	}
	for _, task := range tasks {
		add(task)
	}
	for _, r := range records {
		add(r.Task)
	}
	return rules, index
}

func newInvocation(failures []string) invocation {
	call := invocation{ExecutionSuccessful: len(failures) == 0}
	for _, failure := range failures {
		call.Notifications = append(call.Notifications, notification{"error", plainText(cmp.Or(failure, "A review failed."))})
	}
	return call
}

func baseIDs(root string) map[string]artifactLocation {
	if !filepath.IsAbs(root) {
		return nil
	}
	folder := url.URL{Scheme: "file", Path: strings.TrimSuffix(filepath.ToSlash(root), "/") + "/"}
	if !strings.HasPrefix(folder.Path, "/") {
		folder.Path = "/" + folder.Path // before a drive letter
	}
	return map[string]artifactLocation{rootID: {URI: folder.String()}}
}

// plainText keeps s from being read as a placeholder, {0}, or as an embedded
// link, [text](target). Readers take escaped brackets as literal ones; they are
// escaped only where there could be a link, since some show the backslash.
func plainText(s string) message {
	s = strings.NewReplacer("{", "{{", "}", "}}").Replace(s)
	if strings.Contains(s, "](") {
		s = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(s)
	}
	return message{s}
}
