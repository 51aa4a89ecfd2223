package deadlinks

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nightshift/internal/text"
)

// ignoreRules describe what is left out of a checkout, though it is there when
// the pages are read: what git ignores, and submodules. They are glob patterns,
// by the folder that they apply to. Exceptions (!) are not followed: that can
// only make the check quieter.
type ignoreRules map[string][]string

func readIgnoreRules(tree Tree, paths []string) ignoreRules {
	rules := ignoreRules{".": {"**/node_modules", "**/bower_components"}}
	for _, name := range paths {
		folder, base := path.Dir(name), path.Base(name)
		if base != ".gitignore" && base != ".gitmodules" {
			continue
		}
		data, err := tree.ReadFile(name)
		if err != nil {
			continue // without the rules, a link to a built file is reported
		}
		for line := range strings.Lines(text.Decode(data)) {
			if pattern := ignorePattern(base, strings.TrimSpace(line)); pattern != "" {
				rules[folder] = append(rules[folder], pattern)
			}
		}
	}
	return rules
}

func ignorePattern(file, line string) string {
	if file == ".gitmodules" {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "path" {
			return strings.TrimSpace(value)
		}
		return ""
	}
	switch line = strings.TrimSuffix(line, "/"); {
	case line == "" || line == "*" || line[0] == '#' || line[0] == '!':
		return ""
	case strings.Contains(line, "/"):
		return strings.TrimPrefix(line, "/")
	}
	return "**/" + line
}

// cover reports whether a rule matches name or a folder that it is in.
func (r ignoreRules) cover(name string) bool {
	for folder := range ancestors(name) {
		for _, pattern := range r[folder] {
			if doublestar.MatchUnvalidated(pattern+"/**", strings.TrimPrefix(name, folder+"/")) {
				return true
			}
		}
	}
	return false
}
