package rust

import (
	"bytes"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"nightshift/internal/proof/lang"
)

// The harness writes JSON only with RUSTC_BOOTSTRAP. It is set for the test binaries
// alone, because cargo would rebuild for it.
const script = `cargo test --no-fail-fast --config "target.'cfg(all())'.runner=['env','RUSTC_BOOTSTRAP=1']" "$@" >"$` + lang.ReportVariable + `"`

// Plan makes one batch for each package and choice of targets.
func (Language) Plan(site lang.Site, files []lang.Selection) []lang.Batch {
	type key struct{ dir, targets string }
	var batches []lang.Batch
	for k, files := range lang.Group(files, func(file lang.Selection) (key, bool) {
		dir, ok := site.Nearest(file, "Cargo.toml")
		return key{dir, targets(site, dir, file)}, ok
	}) {
		args := append(strings.Split(k.targets, "/"), "--", "-Zunstable-options", "--format=json")
		batches = append(batches, lang.Batch{
			Paths: lang.Paths(files), Dir: k.dir, Script: script, Args: append(args, lang.Names(files)...),
			Env: []string{"RUST_BACKTRACE=0"}, Separator: "::", Read: read,
		})
	}
	return batches
}

// targets are the flags, with slashes between them, that build the fewest binaries sure
// to hold the file's tests.
func targets(site lang.Site, dir string, file lang.Selection) string {
	inPackage := strings.TrimPrefix(lang.Relative(dir, file.Path), "./")
	manifest := site.Read(path.Join(dir, "Cargo.toml"))
	switch {
	case file.Folder && file.Path == dir:
		return "--workspace/--tests"
	case file.Folder:
		return "--tests"
	case strings.HasPrefix(inPackage, "src/") && site.Has(path.Join(dir, "src/lib.rs")):
		return "--lib/--bins"
	case strings.HasPrefix(inPackage, "src/") && !bytes.Contains(manifest, []byte("[lib]")):
		return "--bins"
	case path.Dir(inPackage) == "tests" && !bytes.Contains(manifest, []byte("[[test]]")):
		return "--test=" + strings.TrimSuffix(path.Base(inPackage), ".rs")
	default:
		return "--tests"
	}
}

var runtimePanic = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^(called `|attempt to |index out of bounds|internal error|not (yet )?implemented|" +
		`(range|byte|slice|start|end) .*index|capacity overflow|Error: )`)
})

func read(report []byte) []lang.Result {
	type event struct{ Type, Event, Name, Stdout string }
	var results []lang.Result
	binary := 0
	for e := range lang.JSONLines[event](report) {
		if e.Type == "suite" && e.Event == "started" {
			binary++
		}
		result := lang.Result{Group: strconv.Itoa(binary), Path: strings.Split(e.Name, "::"), Message: e.Stdout}
		switch {
		case e.Type != "test", e.Event == "timeout":
			continue
		case e.Event == "started":
			result.Outcome = lang.Started
		case e.Event == "ok":
			result.Outcome = lang.Passed
		case e.Event == "failed" && runtimePanic().MatchString(e.Stdout):
			result.Outcome = lang.Crashed
		case e.Event == "failed":
			result.Outcome = lang.Failed
		}
		results = append(results, result)
	}
	return results
}
