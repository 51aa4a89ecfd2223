package check

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// addScripts adds a step for each kind of script that the package really has.
func (s *stack) addScripts(in folder, pkg packageJSON, manager string) {
	if name := pkg.usable("typecheck", "type-check", "check-types", "check:types", "types:check", "test:types", "tsc"); name != "" {
		s.add(in, "typecheck", manager+" run "+name, true)
	}
	if name := pkg.usable("lint"); name != "" {
		s.add(in, "lint", manager+" run "+name, true)
	}
	// A library's tests often import what its build writes.
	if name := pkg.usable("build"); name != "" {
		s.add(in, "build", manager+" run "+name, false)
	}
	if name := pkg.usable("test", "test:ci", "test:run", "test:unit"); name != "" {
		s.addTest(in, "test", manager+" run "+name)
	} else if manager == "bun" && in.find(func(file string) bool { return isScriptTest(file) && in.mentions(file, "bun:test") }) != "" {
		s.addTest(in, "test", "bun test")
	}
}

func isScriptTest(file string) bool {
	name := strings.TrimSuffix(file, path.Ext(file))
	return strings.HasSuffix(name, "test") || strings.HasSuffix(name, "spec")
}

// usable is the first of the named scripts that does some work and then ends, or "".
func (pkg packageJSON) usable(names ...string) string {
	for _, name := range names {
		if script := pkg.script(name); !placeholder().MatchString(script) && !pkg.watches(name, map[string]bool{}) {
			return name
		}
	}
	return ""
}

func (pkg packageJSON) script(name string) (script string) {
	_ = json.Unmarshal(pkg.Scripts[name], &script) // what is not a string is no script
	return script
}

var (
	// placeholder matches a script that only prints and exits, as the one from `npm init` does.
	placeholder = lazy(`^\s*(?:(?:echo\b(?:"[^"]*"|'[^']*'|[^"'&|;])*|exit(?: \d+)?|true|false|:)\s*(?:(?:&&|\|\||;)\s*|$))*$`)
	// Vitest and react-scripts are not here: they watch only if CI is unset.
	watchMode = lazy(`--watch(?:All|-all)?(?:=true)?(?:$|[\s"'])|\b(?:tsc|mocha|ava|tap|vitest|rollup|webpack|babel|vite)\s(?:[^&|;]*\s)?-w(?:$|[\s"'])|` +
		`\b(?:nodemon|onchange|chokidar|tsc-watch|(?:vitest|tsx) (?:watch|dev)|cypress open)\b|\s--ui(?:$|[\s"'])`)
	watchOff   = lazy(`--watch(?:All)? false`)
	scriptCall = lazy(`\b(?:(?:npm|pnpm|yarn|bun)(?: run| run-script)?|run-[sp]|npm-run-all) [^&|;]*|\bnpm:[\w:-]+`)
)

// watches reports whether a script, or one that it calls, waits for changes and never ends.
func (pkg packageJSON) watches(name string, seen map[string]bool) bool {
	script := pkg.script(name)
	if seen[name] || script == "" {
		return false
	}
	seen[name] = true
	if watchMode().MatchString(watchOff().ReplaceAllString(script, "")) {
		return true
	}
	calls := strings.Fields(strings.Join(scriptCall().FindAllString(script, -1), " "))
	return slices.ContainsFunc(calls, func(word string) bool {
		return pkg.watches(strings.TrimPrefix(strings.Trim(word, `"'`), "npm:"), seen)
	})
}
