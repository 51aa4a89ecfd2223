package check

import (
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var plainWord = lazy(`^[\w./@:+,-]+$`)

// quote is s as one word for the shell.
func quote(s string) string {
	if plainWord().MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// ifLocked chooses between two commands when it runs. The user's lockfile may be one that git
// ignores, and then the tree has none.
func ifLocked(with, without string, lockfiles ...string) string {
	return "if [ -f " + strings.Join(lockfiles, " ] || [ -f ") + " ]; then " + with + "; else " + without + "; fi"
}

func parseShell(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

// strict makes a script stop at the first command that fails, and keeps its line numbers. The
// shell's -e lets "a && b" and "! a" fail unnoticed, so their status is repeated by a plain command.
func strict(script string) string {
	var out strings.Builder
	out.WriteString(`set -e; repeat_status() { return "$1"; }; `)
	done := uint(0)
	// A script that does not parse is for the shell to explain.
	if file, err := parseShell(script); err == nil {
		for i := 1; i < len(file.Stmts); i++ {
			previous, start := file.Stmts[i-1], file.Stmts[i].Pos().Offset()
			if _, isPlain := previous.Cmd.(*syntax.CallExpr); !isPlain || previous.Negated {
				out.WriteString(script[done:start] + "repeat_status $?; ")
				done = start
			}
		}
	}
	return out.String() + script[done:]
}
