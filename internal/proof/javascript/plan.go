package javascript

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

type manifest struct {
	Scripts, Dependencies, DevDependencies map[string]string
}

func readManifest(site lang.Site, dir string) manifest {
	var m manifest
	// A field of another type is left empty, and the rest is still read.
	_ = json.Unmarshal([]byte(strings.TrimPrefix(string(site.Read(path.Join(dir, "package.json"))), "\ufeff")), &m)
	return m
}

// Plan makes one batch for each package and runner.
func (Language) Plan(site lang.Site, files []lang.Selection) []lang.Batch {
	type key struct {
		dir    string
		runner int
	}
	all := runners()
	var batches []lang.Batch
	for k, files := range lang.Group(files, func(file lang.Selection) (key, bool) {
		dir, runner := choose(site, file, all)
		return key{dir, runner}, true
	}) {
		batches = append(batches, all[k.runner].batch(site, k.dir, readScript(readManifest(site, k.dir).Scripts), files))
	}
	return batches
}

// choose finds the file's runner, and the package that runs it: the nearest whose
// scripts name the runner, or else the nearest that depends on it.
func choose(site lang.Site, file lang.Selection, all []runner) (dir string, index int) {
	modules := imports(site, file)
	imported := slices.IndexFunc(all, func(r runner) bool { return slices.Contains(modules, r.module) })
	for _, uses := range []func(manifest, runner) bool{
		func(m manifest, r runner) bool { return readScript(m.Scripts).find(r) >= 0 },
		func(m manifest, r runner) bool {
			return m.DevDependencies[r.module] != "" || m.DevDependencies[r.program]+m.Dependencies[r.program] != ""
		},
	} {
		for dir := range file.Folders() {
			m := readManifest(site, dir)
			for i, r := range all {
				if (imported < 0 || imported == i) && uses(m, r) {
					return dir, i
				}
			}
		}
	}
	if imported < 0 {
		imported = len(all) - 1 // Node runs a plain script as one test.
	}
	if dir, ok := site.Nearest(file, "package.json"); ok {
		return dir, imported
	}
	return site.Project, imported
}

func imports(site lang.Site, file lang.Selection) []string {
	var modules []string
	for run, i := range syntax.Parse(string(site.Read(file.Path)), syntax.JavaScript).Walk() {
		if run[i].Is("from", "import") && run.At(i+1).Kind == syntax.String {
			modules = append(modules, run[i+1].Text)
		} else if run[i].Is("require", "import") {
			modules = append(modules, run.At(i+1).Kids.At(0).Text)
		}
	}
	return modules
}
