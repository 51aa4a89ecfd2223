package check

import "strings"

// What the lines of a log mean. The patterns follow the output of Go, node:test, Jest, Vitest,
// Mocha, Bun, tsc, ESLint, pytest, unittest, mypy, Cargo and C compilers, and are matched against
// lines with their indentation.
var (
	// passLine reports a success or progress, and so ends what is said about a failure.
	passLine = lazy(`^(?:ok  ?\S|\?   |PASS\b|=== (?:RUN|PAUSE|CONT|NAME) |go: downloading |\(pass\) |TAP version |` +
		`\s*(?:--- (?:PASS|SKIP): |[✓✔√↓○] |PASS  ?\S|ok \d+\b|# Subtest: |\d+\.\.\d+$|(?:Compiling|Downloaded|Downloading|Checking|Fresh) \S+ v\d)|` +
		`test.* \.\.\. (?:ok|ignored.*|skipped.*)$|test result: ok\.|running \d+ tests?$|\S+::.* (?:PASSED|SKIPPED|XFAIL)\b.*|(?:\S+\.py )?[.sxXFE]+ +\[ *\d+%\]$|\.{4,}$)`)

	// foreignFrame is a stack frame in a runtime or a test runner.
	foreignFrame = lazy(`^\s*(?:(?:at|❯) .*(?:node_modules|node:|<anonymous>\)$)|.*\(node:[\w/]+:\d+:\d+\)$|(?:async )?node:[\w/]+:\d+:\d+$|` +
		`(?:testing|runtime)\.\S+\(.*\)$|created by testing\.|/\S*/src/(?:testing|runtime)/\w+\.go:\d+|at /rustc/|\d+: (?:core|std)::)`)

	// failLine starts the report of a failed test, or is a compiler's or linter's error.
	failLine = lazy(`^(?:panic: |AssertionError\b|fatal error: |WARNING: DATA RACE|_+ .+ _+$|E   |> {3,}\S|(?:FAIL|ERROR): |\(fail\) |---- .+ ----$|thread '.*panicked|` +
		`error(?:\[\w+\])?: |(?:vet: )?\S+\.go:\d+:\d+: |\S.*(?:\(\d+,\d+\):|:\d+(?::\d+)?(?::| -)) (?:fatal )?error\b|` +
		`\s*(?:--- FAIL: |not ok \d|FAIL  \S|● (?:[^C]|C[^o]|Co[^n]|Con[^s]|Console.)|\d+:\d+ +error |\d+\) \S.*[^.]$|[✖✗] ))`)

	// notFound catches the name of a missing program. A shell says it of any command, fatal or not.
	notFound = lazy(`^(?:\w*|/.*)(?:sh|check): (?:(?:line )?\d+: )?(?:exec: )?(\S+): (?:command )?not found$|^\S*env: ['‘]?([^\s'’]+)['’]?: No such file or directory$`)
	// needed is the same from tools that stop there, but with an exit code of their own.
	needed = lazy(`^g?make(?:\[\d+\])?: (\S+): (?:No such file or directory|[Cc]ommand not found)$|^(?:/.*)?python[\d.]*: No module named (\S+)$|` +
		"^error: no such command: `(\\S+)`|^error: '(\\S+)' is not installed for the toolchain")
)

// exitNotFound is the shell's exit code for a command that it cannot find.
const exitNotFound = 127

// looksWrong reports whether a line from an unknown tool may be about a failure.
func looksWrong(line string) bool {
	line = strings.ToLower(line)
	for _, word := range []string{"error", "fail", "exception", "fatal", "traceback", "assert"} {
		if strings.Contains(line, word) {
			return true
		}
	}
	return false
}
