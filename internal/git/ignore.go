package git

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IgnoreRules are the lines of the .gitignore files above a path, outermost
// first. They follow gitignore(5), but for named classes such as [[:digit:]].
type IgnoreRules []ignoreRule

type ignoreRule struct {
	prefix     string // the folder of its .gitignore and a slash, or empty
	glob       string
	anchored   bool // it matches the path after prefix, not the base name
	folderOnly bool
	negated    bool
}

// ParseIgnoreRules reads a .gitignore file. The prefix is its folder and a slash,
// or empty at the top.
func ParseIgnoreRules(text, prefix string) IgnoreRules {
	var rules IgnoreRules
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		rule := ignoreRule{prefix: prefix}
		glob, rule.negated = strings.CutPrefix(glob, "!")
		glob, rule.folderOnly = strings.CutSuffix(glob, "/")
		rule.anchored = strings.Contains(glob, "/")
		rule.glob = toDoublestar(strings.TrimPrefix(glob, "/"), rule.anchored)
		rules = append(rules, rule)
	}
	return rules
}

// toDoublestar bridges the two dialects: to git, braces are plain characters,
// and "a/**" is what lies in a, without a itself.
func toDoublestar(glob string, anchored bool) string {
	glob = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`).Replace(glob)
	if anchored && strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	return glob
}

// Match lets the last rule that matches decide. It does not ask about the folders
// above path.
func (rules IgnoreRules) Match(path string, isFolder bool) bool {
	base := path[strings.LastIndexByte(path, '/')+1:]
	for _, rule := range slices.Backward(rules) {
		subject := base
		if rule.anchored {
			subject = path[len(rule.prefix):]
		}
		if (isFolder || !rule.folderOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}
