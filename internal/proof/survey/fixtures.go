package survey

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"

	"nightshift/internal/change"
)

// compareFixtures holds each edit to the data that tests read, unless it only adds cases.
func (s *Survey) compareFixtures() {
	added := map[string]bool{}
	for _, f := range s.files {
		if f.kind == fixture && f.After.Exists() && !f.Before.Exists() {
			added[string(f.After.Content)] = true
		}
	}
	for _, f := range s.files {
		switch {
		case f.kind != fixture, strings.HasPrefix(strings.ToUpper(path.Base(f.Path)), "README"), strings.HasPrefix(path.Base(f.Path), "requirements"):
		case !f.After.Exists():
			if f.Before.Size > change.MaxContent || !added[string(f.Before.Content)] {
				s.hold(ExpectationEdited, f.Path, "A file that tests read is gone.")
			}
		case !f.Before.Exists(), onlyAddsCases(f):
			s.Fixtures = append(s.Fixtures, f)
		default:
			s.hold(ExpectationEdited, f.Path, "A file that tests read or compare with was edited.")
		}
	}
}

func onlyAddsCases(f *File) bool {
	if !isRegular(f.After) || f.Before.Size > change.MaxContent || f.After.Size > change.MaxContent {
		return false
	}
	before, after := unixLines(f.Before.Content), unixLines(f.After.Content)
	switch {
	case bytes.Contains(before, []byte("\nexports[`")):
		return keeps(snapshots(before), snapshots(after))
	case containsAny(f.name, "golden", "expect", "want", "snap", ".out", "output", ".std"):
		return bytes.Equal(before, after) // The whole file is one expectation.
	case (path.Ext(f.name) == ".toml" || path.Ext(f.name) == ".json") && !containsAny(string(before), `"""`, "'''"):
		return keeps(dataLines(unaligned(before)), dataLines(unaligned(after)))
	default:
		return keeps(dataLines(before), dataLines(after))
	}
}

func unixLines(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) }

var stringOrPadding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`("(?:\\.|[^"\\\n])*"|'[^'\n]*')|( ) +`)
})

// unaligned cuts each run of spaces to one, except in strings, which must not span lines.
func unaligned(content []byte) []byte { return stringOrPadding().ReplaceAll(content, []byte("$1$2")) }

// snapshots are the entries of a snapshot file of Jest or Vitest.
func snapshots(content []byte) []string {
	entries := strings.Split(string(content), "\nexports[`")[1:]
	for i, entry := range entries {
		entries[i] = strings.TrimSpace(entry)
	}
	return entries
}

// dataLines leaves out the comma that a list's last item gains when another follows it.
func dataLines(content []byte) []string {
	var lines []string
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSuffix(strings.TrimSpace(line), ","); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// keeps reports whether after has all of before, in order.
func keeps(before, after []string) bool {
	for _, item := range after {
		if len(before) > 0 && before[0] == item {
			before = before[1:]
		}
	}
	return len(before) == 0
}
