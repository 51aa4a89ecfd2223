package guard

import (
	"slices"
	"strings"
	"unicode"
)

// holdsExamples reports whether the path is that of a test, a fixture or a manual.
func holdsExamples(path string) bool {
	path = strings.ToLower(path)
	return containsAny(path, "test", "spec", "fixture", "mock", "example", "sample", "e2e", "docs/") || strings.HasSuffix(path, ".md")
}

// isMadeUp reports whether a person typed the value to stand in for a secret. A random one
// holds these by chance about once in a thousand times, or less.
func isMadeUp(value string) bool {
	folded := strings.ToLower(value)
	// Short words count only as people write them: a long token holds some in mixed case.
	for _, word := range []string{"test", "fake", "mock", "demo", "your", "here", "xxxx", "pass"} {
		if containsAny(value, word, strings.ToUpper(word), strings.ToUpper(word[:1])+word[1:]) {
			return true
		}
	}
	return isMonotonous(value) || containsAny(folded,
		"example", "sample", "dummy", "placeholder", "changeme", "change-me", "change_me", "redacted", "invalid", "wrong", "insecure",
		"secret", "s3cr3t", "s3cret", "passw", "p@ssw", "pa55w", "hunter2", "letmein", "qwerty", "foobar", "deadbeef", "notreal",
		"123456", "abcdef", "abc123", "a1b2c3",
	)
}

// isMonotonous reports whether the value is mostly one short run repeated.
func isMonotonous(value string) bool {
	const run = 4
	value = value[:min(len(value), 256)]
	runs := map[string]bool{}
	for i := run; i <= len(value); i++ {
		runs[value[i-run:i]] = true
	}
	return 2*len(runs) < len(value)-run
}

// isWords reports whether the value reads like a name or a phrase, such as admin2024 or
// x-auth-v2. A generated one keeps changing between capitals, small letters, digits and signs.
func isWords(value string) bool {
	changes, previous := 0, ' '
	for _, r := range value {
		class := '!'
		switch {
		case strings.ContainsRune("-_. ", r):
			class = ' '
		case unicode.IsDigit(r):
			class = '0'
		case unicode.IsUpper(r):
			class = 'A'
		case unicode.IsLetter(r):
			class = 'a'
		}
		if class != previous && class != ' ' && previous != ' ' && (previous != 'A' || class != 'a') {
			changes++
		}
		previous = class
	}
	return changes < 3 || 8*changes < len(value)
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
