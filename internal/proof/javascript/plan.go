package javascript

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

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

// testScript is what "npm test" runs, with the scripts that it calls filled in.
type testScript struct {
	scripts  map[string]string
	commands []command
}

type command struct {
	// script is the name of the script that has it.
	script, text string
	words        []string
}

var separator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&&|\|\|?|;`) })

func readScript(scripts map[string]string) testScript {
	s := testScript{scripts: scripts}
	seen := map[string]bool{}
	s.expand("test", seen)
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		if strings.HasPrefix(name, "test") {
			s.expand(name, seen)
		}
	}
	return s
}

func (s *testScript) expand(name string, seen map[string]bool) {
	if seen[name] || s.scripts[name] == "" {
		return
	}
	seen[name] = true
	s.expand("pre"+name, seen)
	for _, text := range separator().Split(s.scripts[name], -1) {
		words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text))
		at := slices.IndexFunc(words, func(word string) bool { return word == "npm" || word == "pnpm" || word == "yarn" || word == "run-s" })
		called := slices.DeleteFunc(slices.Clone(words[at+1:]), func(word string) bool { return at < 0 || s.scripts[word] == "" })
		if len(called) == 0 {
			s.commands = append(s.commands, command{name, text, words})
		}
		for _, name := range called {
			s.expand(name, seen)
		}
	}
}

// position is where the runner stands among the command's words, or -1.
func (c command) position(r runner) int {
	return slices.IndexFunc(c.words, func(word string) bool {
		switch program := strings.TrimSuffix(strings.TrimPrefix(path.Base(word), "_"), ".js"); r.program {
		case "node":
			return (program == "node" || program == "tsx") && slices.Contains(c.words, "--test")
		case "bun":
			return program == "bun" && slices.Contains(c.words, "test")
		default:
			return program == r.program
		}
	})
}

func (s testScript) find(r runner) int {
	return slices.IndexFunc(s.commands, func(c command) bool { return c.position(r) >= 0 })
}

// invocation is what the script needs of the runner to load the tests at all.
func (s testScript) invocation(r runner) (program string, args, env []string) {
	found := s.find(r)
	if found < 0 {
		return r.program, nil, nil
	}
	words, at := s.commands[found].words, s.commands[found].position(r)
	for _, word := range words[:at] {
		if word == "--experimental-vm-modules" {
			env = append(env, "NODE_OPTIONS="+word)
		} else if strings.Index(word, "=") > 0 && word[0] != '-' {
			env = append(env, word)
		}
	}
	for i := at + 1; i < len(words); i++ {
		flag, _, joined := strings.Cut(words[i], "=")
		valued := slices.Contains(strings.Fields(r.valued), flag)
		if valued && !joined && i+1 < len(words) {
			args = append(args, flag, words[i+1])
		} else if valued && joined || slices.Contains(strings.Fields(r.plain), flag) {
			args = append(args, words[i])
		}
	}
	if words[at] == "tsx" {
		return "tsx", args, env
	}
	return r.program, args, env
}

// build is the commands that turn sources into what the tests load: those of the test
// script, or else the build script if a test imports from its output.
func (s testScript) build(site lang.Site, files []lang.Selection) string {
	var steps []string
	for _, c := range s.commands {
		if slices.ContainsFunc(runners(), func(r runner) bool { return c.position(r) >= 0 }) {
			break
		}
		compiles := len(c.words) > 0 && slices.Contains(strings.Fields("tsc tsup tsdown rollup babel esbuild swc"), c.words[0]) && !slices.Contains(c.words, "--noEmit")
		if compiles || strings.Contains(c.script, "build") || strings.Contains(c.script, "compile") {
			steps = append(steps, c.text)
		}
	}
	if len(steps) == 0 && slices.ContainsFunc(files, func(file lang.Selection) bool {
		return slices.ContainsFunc(imports(site, file), func(module string) bool {
			return strings.HasPrefix(module, ".") && (strings.Contains(module+"/", "/dist/") || strings.Contains(module+"/", "/build/"))
		})
	}) {
		return s.scripts["build"]
	}
	return strings.Join(steps, " && ")
}
