package javascript

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"strings"

	"nightshift/internal/proof/lang"
)

var (
	//go:embed node.mjs
	nodeReporter string
	//go:embed mocha.cjs
	mochaReporter string
	//go:embed tape.cjs
	tapeReporter string
)

// runner is how one test runner is recognised and driven.
type runner struct {
	program string
	// module is what its test files import.
	module string
	// flags go before the files. $report is the report's path and $helper the helper's.
	flags string
	// filter is the flag that takes a pattern of test names.
	filter string
	// valued and plain are the flags that are kept from the project's test script.
	valued, plain      string
	helperName, helper string
	read               func([]byte) []lang.Result
}

func runners() []runner {
	return []runner{
		{
			program: "vitest", module: "vitest", flags: `run --reporter=json --outputFile="$report" --coverage.enabled=false --bail=0`, filter: "--testNamePattern",
			valued: "--config -c --environment --dir --project --mode", plain: "--globals --dom", read: readJest,
		},
		{
			program: "jest", module: "@jest/globals", flags: `--json --outputFile="$report" --ci --coverage=false --bail=0 --runInBand --forceExit --watchman=false`, filter: "--testNamePattern",
			valued: "--config -c --env --rootDir --preset", read: readJest,
		},
		{
			program: "mocha", module: "mocha", flags: `--reporter "$helper" --exit --no-bail --no-parallel`, filter: "--grep",
			valued: "--require -r --ui -u --timeout -t --config --loader --import --file --extension --node-option -n", plain: "--recursive",
			helperName: "mocha.cjs", helper: mochaReporter, read: lang.ReadEvents,
		},
		{program: "ava", module: "ava", flags: `--tap >"$report"`, valued: "--config", plain: "--serial", read: readTAP},
		{
			program: "tape", module: "tape", flags: `--require "$helper"`, valued: "--require -r",
			helperName: "tape.cjs", helper: tapeReporter, read: lang.ReadEvents,
		},
		{program: "bun", module: "bun:test", flags: `test --reporter=junit --reporter-outfile="$report"`, valued: "--preload", read: lang.ReadJUnit},
		{
			program: "node", module: "node:test", flags: `--test --test-reporter="$helper" --test-reporter-destination="$report"`,
			valued: "--import --require -r --loader --conditions -C", plain: "--experimental-strip-types --experimental-transform-types --experimental-test-module-mocks --experimental-vm-modules --expose-gc",
			helperName: "node.mjs", helper: nodeReporter, read: lang.ReadEvents,
		},
	}
}

func (r runner) batch(site lang.Site, dir string, script testScript, files []lang.Selection) lang.Batch {
	program, args, env := script.invocation(r)
	if names := lang.Names(files); names != nil && r.filter != "" {
		args = append(args, r.filter+"="+lang.AnyOf(names))
	}
	for _, file := range files {
		if !file.Folder {
			args = append(args, lang.Relative(dir, file.Path))
		}
	}
	var bins []string
	for folder := range (lang.Selection{Path: dir, Folder: true}).Folders() {
		bins = append(bins, site.Abs(folder+"/node_modules/.bin"))
	}
	const prelude = `PATH=$NIGHTSHIFT_BIN:$PATH report=$` + lang.ReportVariable + " helper=$NIGHTSHIFT_HELPER\n"
	batch := lang.Batch{
		Paths: lang.Paths(files), Dir: dir, Script: prelude + program + " " + r.flags + ` "$@"`, Args: args, Separator: " > ", Read: r.read,
		// With CI set, no runner writes a snapshot that is missing.
		Env: append(env, "CI=true", "NIGHTSHIFT_BIN="+strings.Join(bins, ":"), "NIGHTSHIFT_HELPER="+filepath.Join(site.Scratch, r.helperName)),
	}
	if r.helper != "" {
		batch.Helpers = map[string]string{r.helperName: r.helper}
	}
	if build := script.build(r, site, files); build != "" {
		batch.Build = prelude + build
	}
	return batch
}

// readJest decodes the JSON report of Jest, which Vitest writes too.
func readJest(report []byte) []lang.Result {
	var run struct {
		TestResults []struct {
			Name             string
			AssertionResults []struct {
				AncestorTitles, FailureMessages []string
				Title, Status                   string
			}
		}
	}
	if json.Unmarshal(report, &run) != nil {
		return nil
	}
	var results []lang.Result
	for _, file := range run.TestResults {
		for _, test := range file.AssertionResults {
			message := strings.Join(test.FailureMessages, "\n")
			results = append(results, lang.Result{
				Group: file.Name, Path: append(test.AncestorTitles, test.Title), Outcome: lang.Judge(test.Status, message), Message: message,
			})
		}
	}
	return results
}

// readTAP decodes AVA's report. What tests print goes to another stream.
func readTAP(report []byte) []lang.Result {
	var results []lang.Result
	for line := range strings.Lines(string(report)) {
		status, title, found := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
		result := lang.Result{Path: strings.Split(title, " › ")}
		switch {
		case !found || strings.HasPrefix(line, " "):
			if last := len(results) - 1; last >= 0 && results[last].Outcome != lang.Passed {
				results[last].Message = (results[last].Message + line)[:min(len(results[last].Message)+len(line), maxMessage)]
			}
			continue
		case strings.HasSuffix(title, "# SKIP"), strings.HasSuffix(title, "# TODO"):
		case strings.HasPrefix(status, "ok "):
			result.Outcome = lang.Passed
		case strings.HasPrefix(status, "not ok "):
			result.Outcome = lang.Crashed
		}
		results = append(results, result)
	}
	for i, result := range results {
		if result.Outcome == lang.Crashed && strings.Contains(result.Message, "\n    assertion: ") {
			results[i].Outcome = lang.Failed
		}
	}
	return results
}

const maxMessage = 2000
