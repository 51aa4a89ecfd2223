package survey

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/syntax"
)

// describe reads a test, the first of the units, together with its helpers.
func (s *Survey) describe(u lang.Unit, units []*unit) Test {
	test := Test{Unit: u, words: []wordSet{{}}}
	test.New = slices.ContainsFunc(units, func(u *unit) bool { return u.isNewTest() || u.pair != nil && u.hasNewCases() })
	test.Asserts = slices.ContainsFunc(units, (*unit).asserts)
	test.UsesNewName = onlyChecksExistence(units[0].gained)
	for _, u := range units {
		for run, i := range u.Body.Walk() {
			n := run[i]
			test.words[0][n.Text] = true
			test.UsesNewName = test.UsesNewName || s.names.introduced[n.Text] && !u.bound[n.Text]
			test.Random = test.Random || n.Is("rand", "random", "Random", "RandomState", "secrets", "urandom", "uuid", "uuid4", "randomUUID", "randomInt", "randomBytes",
				"Now", "now", "time_ns", "hrtime", "getpid", "Getpid", "pid", "perf_counter", "monotonic") || n.Is("time", "Date", "hash") && run.At(i+1).Opens("(")
			test.ReadsSource = test.ReadsSource || test.New && s.readsSource(run, i)
		}
	}
	return test
}

func onlyChecksExistence(gained []fact) bool {
	assertions := slices.DeleteFunc(slices.Clone(gained), func(f fact) bool { return f.kind != assertion })
	return len(assertions) > 0 && !slices.ContainsFunc(assertions, func(f fact) bool {
		typeOfFunction := f.code.Has("typeof") && strings.Contains(f.code.String(), `"function"`)
		return !typeOfFunction && !f.code.Has("hasattr", "callable", "dir", "MethodByName", "FieldByName")
	})
}

// readsSource recognises a call that gets the text of a changed file or function.
func (s *Survey) readsSource(run syntax.Code, i int) bool {
	switch n := run[i]; {
	case n.Is("getsource", "getsourcelines", "__code__"):
		return true
	case n.Is("toString"):
		return run.At(i-1).Is(".") && s.names.defined[run.At(i-2).Text]
	case !n.Is("ReadFile", "Open", "Stat", "Lstat", "ParseFile", "readFile", "readFileSync", "existsSync", "statSync", "open", "read_text", "read_bytes",
		"exists", "isfile", "include_str", "include_bytes", "read_to_string", "metadata"):
		return false
	}
	for around, j := range run[max(0, i-4):min(len(run), i+3)].Walk() {
		name := strings.TrimLeft(around[j].Text, "./")
		if around[j].Kind == syntax.String && slices.ContainsFunc(s.Sources, func(f *File) bool { return strings.HasSuffix("/"+f.Path, "/"+name) }) {
			return true
		}
	}
	return false
}

var missingName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:has no attribute|does not have the attribute|keyword argument|NameError: name|no export named) '(\w+)'` +
		`|(\w+)\)? is not (?:a function|a constructor|defined)` +
		`|ImportError|ModuleNotFoundError|Cannot find (?:module|package)|Failed to (?:load|resolve)|positional arguments? but`)
})

// LacksName reports whether a failure's message says only that something which the
// change adds was not there. The test is nil if it is not known.
func (s *Survey) LacksName(test *Test, message string) bool {
	match := missingName().FindStringSubmatch(message)
	if match == nil {
		return false
	}
	name := match[1] + match[2]
	return name == "" || name == "default" || s.names.gained[name] && (test == nil || test.Names(name)) || test != nil && test.Names(name) && s.names.defined[name]
}
