package javascript

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"nightshift/internal/proof/lang"
)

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

// build is the commands that turn sources into what the tests load: those that the
// test script has before the runner, or else the build script if a test imports from its output.
func (s testScript) build(r runner, site lang.Site, files []lang.Selection) string {
	var steps []string
	for _, c := range s.commands[:max(0, s.find(r))] {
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
