package golang

import (
	"path"
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
)

// Vet is off because it would reject some mutants that build.
const script = `go test -json -count=1 -vet=off "$@" >"$` + lang.ReportVariable + `"`

// Plan makes one batch for each module.
func (Language) Plan(site lang.Site, files []lang.Selection) []lang.Batch {
	var batches []lang.Batch
	for module, files := range lang.Group(files, func(file lang.Selection) (string, bool) { return site.Nearest(file, "go.mod") }) {
		var args []string
		// A suite's methods are subtests of a function whose name is not known here.
		inSuite := func(file lang.Selection) bool {
			return slices.ContainsFunc(file.Tests, func(test lang.Unit) bool { return test.Scope != "" })
		}
		if names := lang.Names(files); names != nil && !slices.ContainsFunc(files, inSuite) {
			args = append(args, "-run=^"+lang.AnyOf(names)+"$")
		}
		for _, file := range files {
			pkg := lang.Relative(module, path.Dir(file.Path))
			if file.Folder {
				pkg = lang.Relative(module, file.Path) + "/..."
			}
			if !slices.Contains(args, pkg) {
				args = append(args, pkg)
			}
		}
		batches = append(batches, lang.Batch{Paths: lang.Paths(files), Dir: module, Script: script, Args: args, Separator: "/", Read: read})
	}
	return batches
}

// read decodes the events of go test -json.
func read(report []byte) []lang.Result {
	type event struct{ Action, Package, Test, Output string }
	var results []lang.Result
	panicked := map[string]bool{}
	for e := range lang.JSONLines[event](report) {
		result := lang.Result{Group: e.Package, Path: strings.Split(e.Test, "/")}
		switch {
		case e.Test == "":
			continue
		case e.Action == "run":
			result.Outcome = lang.Started
		case e.Action == "pass":
			result.Outcome = lang.Passed
		case e.Action == "fail":
			result.Outcome = lang.Failed
		case e.Action != "skip":
			if strings.HasPrefix(e.Output, "panic: ") {
				panicked[e.Package+" "+result.Path[0]] = true
			}
			continue
		}
		results = append(results, result)
	}
	for i, result := range results {
		if result.Outcome == lang.Failed && panicked[result.Group+" "+result.Path[0]] {
			results[i].Outcome = lang.Crashed
		}
	}
	return results
}
