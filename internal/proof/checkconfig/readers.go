package checkconfig

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"nightshift/internal/proof/syntax"
)

// checkTasks are the scripts and targets that a check is made of.
const checkTasks = "test tests check lint vet typecheck type-check check-types format:check fmt-check verify validate ci"

// reachable lists the check's tasks, and whatever their text names, directly or not.
func reachable(tasks map[string]string) []string {
	names := strings.Fields(checkTasks)
	seen := map[string]bool{}
	var found []string
	for next := 0; next < len(names); next++ {
		name := names[next]
		body, exists := tasks[name]
		if !exists || seen[name] {
			continue
		}
		seen[name], found = true, append(found, name)
		names = append(names, "pre"+name, "post"+name)
		for _, word := range strings.FieldsFunc(body, func(r rune) bool { return strings.ContainsRune(" \t\n\"'$(){};&|", r) }) {
			word = strings.TrimPrefix(word, "npm:")
			names = append(names, word)
			if prefix, isPattern := strings.CutSuffix(word, ":*"); isPattern && !seen[word] {
				seen[word] = true
				for task := range tasks {
					if strings.HasPrefix(task, prefix+":") {
						names = append(names, task)
					}
				}
			}
		}
	}
	return found
}

func packageJSON(content string) settings {
	var manifest struct {
		Scripts                                                    map[string]string
		Jest, Mocha, Ava, Tap, C8, Nyc, EslintConfig, Prettier, Xo json.RawMessage
	}
	if json.Unmarshal([]byte(content), &manifest) != nil {
		return whole(content)
	}
	found := settings{}
	for _, name := range reachable(manifest.Scripts) {
		found["the script `"+name+"`"] = strings.Join(strings.Fields(manifest.Scripts[name]), " ")
	}
	for key, value := range map[string]json.RawMessage{
		"jest": manifest.Jest, "mocha": manifest.Mocha, "ava": manifest.Ava, "tap": manifest.Tap, "c8": manifest.C8, "nyc": manifest.Nyc,
		"eslintConfig": manifest.EslintConfig, "prettier": manifest.Prettier, "xo": manifest.Xo,
	} {
		found["the key `"+key+"`"] = syntax.Parse(string(value), syntax.JavaScript).String()
	}
	return dropEmpty(found)
}

func dropEmpty(found settings) settings {
	for name, value := range found {
		if value == "" {
			delete(found, name)
		}
	}
	return found
}

// makefile reads the check's targets, with their prerequisites and variables.
func makefile(content string) settings {
	tasks := map[string]string{}
	var current []string
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		spelled := strings.Join(strings.Fields(strings.Split(line, "##")[0]), " ")
		at := strings.IndexAny(spelled, ":=")
		switch {
		case spelled == "", spelled[0] == '#':
			continue
		case line[0] != '\t' && line[0] != ' ' && at > 0:
			current, spelled = strings.Fields(strings.TrimRight(spelled[:at], "?+! ")), spelled[at:]
			current = current[:min(len(current), 16)]
		}
		for _, name := range current {
			tasks[name] += strings.TrimLeft(spelled, ":") + "\n"
		}
	}
	found := settings{}
	for _, name := range append(reachable(tasks), ".IGNORE", "SHELL", ".SHELLFLAGS", "MAKEFLAGS", "GOFLAGS", "PYTEST_ADDOPTS") {
		found["`"+name+"`"] = tasks[name]
	}
	return dropEmpty(found)
}

// tomlKeys reads the values at dotted keys. fmt prints tables in key order.
func tomlKeys(content, keys string) (settings, map[string]any) {
	var document map[string]any
	if _, err := toml.Decode(content, &document); err != nil {
		return whole(content), nil
	}
	found := settings{}
	for key := range strings.FieldsSeq(keys) {
		if value := lookUp(document, key); value != nil {
			found["`"+key+"`"] = fmt.Sprint(value)
		}
	}
	return found, document
}

func lookUp(value any, key string) any {
	for part := range strings.SplitSeq(key, ".") {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	return value
}

func pyproject(content string) settings {
	found, _ := tomlKeys(content, `tool.pytest tool.coverage tool.tox tool.ruff tool.mypy tool.pyright tool.pylint tool.black tool.isort tool.flake8
		project.entry-points.pytest11`)
	return found
}

func cargo(content string) settings {
	found, document := tomlKeys(content, `lints workspace.lints workspace.exclude workspace.default-members profile.test package.autotests
		lib.test lib.doctest lib.harness profile.dev.debug-assertions profile.dev.overflow-checks`)
	for _, key := range []string{"workspace.members", "features.default"} {
		items, _ := lookUp(document, key).([]any)
		for _, item := range items {
			found[fmt.Sprintf("%s`%v` in `%s`", mayBeAdded, item, key)] = ""
		}
	}
	for _, key := range []string{"test", "bin"} {
		targets, _ := document[key].([]map[string]any)
		for _, target := range targets {
			name := fmt.Sprintf("the %s target `%v`", key, target["name"])
			if target["test"] == false || target["harness"] == false || key == "test" && target["required-features"] != nil {
				found[name] = fmt.Sprint(target)
			} else if key == "test" {
				found[mayBeAdded+name] = fmt.Sprint(target["path"])
			}
		}
	}
	return found
}

func setupCfg(content string) settings {
	found := settings{}
	for section := range strings.SplitSeq("\n"+content, "\n[") {
		if name, body, _ := strings.Cut(section, "]"); matches(name, "tool:pytest pytest flake8 mypy* coverage:* pycodestyle isort tox:*") {
			found["`["+name+"]`"] = strings.Join(strings.Fields(body), " ")
		}
	}
	return found
}

// objectKeys reads these keys wherever they are in JavaScript, or in JSON with comments.
func objectKeys(keys ...string) func(string) settings {
	return func(content string) settings {
		found := settings{}
		for run, i := range syntax.Parse(content, syntax.JavaScript).Walk() {
			if slices.Contains(keys, run[i].Text) && run.At(i+1).Is(":") {
				found["`"+run[i].Text+"`"] += syntax.Code{run.At(i + 2)}.String()
			}
		}
		return found
	}
}

func linesWith(keys ...string) func(string) settings {
	return func(content string) settings {
		found := settings{}
		for line := range strings.Lines(content) {
			if key, value, _ := strings.Cut(line, "="); slices.Contains(keys, strings.TrimSpace(key)) {
				found["`"+strings.TrimSpace(key)+"`"] = strings.TrimSpace(value)
			}
		}
		return found
	}
}

func goIgnore(content string) settings {
	found := settings{}
	for _, folder := range directive(content, "ignore") {
		found["`ignore "+folder+"`"] = ""
	}
	return found
}

func goWork(content string) settings {
	found := settings{}
	for _, folder := range directive(content, "use") {
		found[mayBeAdded+"`use "+folder+"`"] = ""
	}
	return found
}

// directive lists the arguments of a go.mod or go.work directive, in either of its forms.
func directive(content, verb string) []string {
	var arguments []string
	inBlock := false
	for line := range strings.Lines(content) {
		switch words := strings.Fields(line); {
		case len(words) == 0:
		case words[0] == verb && len(words) > 1:
			if inBlock = words[1] == "("; !inBlock {
				arguments = append(arguments, words[1])
			}
		case words[0] == ")":
			inBlock = false
		case inBlock && !strings.HasPrefix(words[0], "//"):
			arguments = append(arguments, words[0])
		}
	}
	return arguments
}
