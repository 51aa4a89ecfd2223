package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// A manifest past these limits is not parsed. The TOML parser's cost grows with the square of a
// key's depth.
const (
	maxManifest = 256 << 10
	maxNesting  = 4000
)

// packages holds, by name, the ways in which a manifest asks for each package.
type packages map[string]map[string]bool

func (p packages) add(name, requirement string) {
	if p[name] == nil {
		p[name] = map[string]bool{}
	}
	p[name][requirement] = true
}

// reader adds the packages that a manifest asks for.
type reader func(content string, into packages) error

// manifestReader is the reader for a path in lower case, or nil.
func manifestReader(file string) reader {
	switch name := path.Base(file); {
	case name == "package.json":
		return readPackageJSON
	case name == "go.mod":
		return readGoMod
	case name == "cargo.toml" || name == "pyproject.toml":
		return readTOML
	case path.Ext(name) != ".txt" && path.Ext(name) != ".in":
	case containsAny(name, "requirements", "constraints") || path.Base(path.Dir(file)) == "requirements":
		return readRequirements
	}
	return nil
}

func readPackageJSON(content string, into packages) error {
	var document any
	err := json.Unmarshal([]byte(content), &document)
	gather(document, into)
	return err
}

func readTOML(content string, into packages) error {
	if strings.Count(content, ".")+strings.Count(content, "{") > maxNesting {
		return errors.New("too deeply nested")
	}
	var document any
	err := toml.Unmarshal([]byte(content), &document)
	gather(document, into)
	return err
}

// gather finds the tables and lists of packages in a decoded manifest. Each tool nests them in its
// own way, as in target.CFG.dependencies or tool.poetry.group.NAME.dependencies.
func gather(document any, into packages) {
	table, _ := document.(map[string]any)
	for key, value := range table {
		switch {
		case key == "scripts":
		case key == "packageManager" || strings.HasSuffix(key, "index-url"), isTables(value) && (key == "index" || key == "source"):
			into.add(key, fmt.Sprint(value))
		case strings.HasSuffix(strings.ToLower(key), "dependencies") ||
			slices.Contains([]string{"dependency-groups", "requires", "sources", "overrides", "resolutions", "catalog", "replace"}, key):
			addPackages(value, into)
		case key == "patch":
			registries, _ := value.(map[string]any)
			for _, patches := range registries {
				addPackages(patches, into)
			}
		default:
			gather(value, into)
		}
	}
}

func isTables(value any) bool {
	_, ok := value.([]map[string]any)
	return ok
}

// addPackages reads a table by package, or Python's lists, which may be grouped by name.
func addPackages(value any, into packages) {
	switch value := value.(type) {
	case string:
		addRequirement(value, into)
	case []any:
		for _, item := range value {
			addPackages(item, into)
		}
	case map[string]any:
		for name, requirement := range value {
			if list, isList := requirement.([]any); isList {
				addPackages(list, into)
			} else {
				into.add(name, fmt.Sprint(requirement))
			}
		}
	}
}

func readRequirements(content string, into packages) error {
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		line, _, _ = strings.Cut(" "+line, " #")
		addRequirement(line, into)
	}
	return nil
}

// addRequirement reads a line such as "requests[socks]>=2", or one of pip's options.
func addRequirement(line string, into packages) {
	line = strings.Join(strings.Fields(line), " ")
	name := line
	if end := strings.IndexAny(line, " <>=!~;[@(:"); end > 0 {
		name = line[:end]
	}
	if line != "" {
		into.add(strings.ToLower(name), strings.ReplaceAll(line[len(name):], " ", ""))
	}
}

func readGoMod(content string, into packages) error {
	block := ""
	for line := range strings.Lines(content) {
		line, _, _ = strings.Cut(line, "//")
		words := strings.Fields(strings.ReplaceAll(line, "(", " ( "))
		if block != "" {
			words = slices.Insert(words, 0, block)
		}
		switch {
		case len(words) < 2:
		case words[1] == "(":
			block = words[0]
		case words[1] == ")":
			block = ""
		case slices.Contains([]string{"require", "replace", "exclude", "tool"}, words[0]):
			into.add(words[1], strings.Join(words, " "))
		}
	}
	return nil
}
