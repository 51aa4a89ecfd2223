package check

import (
	"slices"
	"strings"
)

// makefiles is in the order in which make looks for them.
var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

// detectMake runs the targets check and test, but not one that the other already runs.
func detectMake(in folder) stack {
	s := stack{Plan: Plan{Source: in.first(makefiles...)}}
	if s.Source == "" {
		return s
	}
	rules := makeRules(in.read(s.Source))
	check, hasCheck := rules["check"]
	test, hasTest := rules["test"]
	if hasCheck && !slices.Contains(test, "check") {
		s.addTest(in, "make check", "make check")
	}
	if hasTest && !slices.Contains(check, "test") {
		s.addTest(in, "make test", "make test")
	}
	return s
}

// A rule's targets and prerequisites. A line with = sets a variable.
var makeRule = lazy(`(?m)^([^\s#:=][^#:=\n]*)::?([^#=;\n]*)(?:$|[#;])`)

// makeRules gives the prerequisites of the targets check and test, if they have rules.
func makeRules(makefile string) map[string][]string {
	rules := map[string][]string{}
	for _, rule := range makeRule().FindAllStringSubmatch(strings.ReplaceAll(makefile, "\\\n", " "), -1) {
		for target := range strings.FieldsSeq(rule[1]) {
			if target == "check" || target == "test" {
				rules[target] = append(rules[target], strings.Fields(rule[2])...)
			}
		}
	}
	return rules
}
