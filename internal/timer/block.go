package timer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The markers are nightshift-cli's, so that its block is replaced by ours.
const (
	startPrefix = "# nightshift (managed"
	startMarker = startPrefix + " — edit via `nightshift init`)"
	endMarker   = "# end nightshift"
)

// maxCommand is the longest command that Debian's crontab accepts.
const maxCommand = 998

// logged runs its arguments with their output appended to the file $0. Leaving
// this to /bin/sh keeps our lines to plain words, which mean the same to any
// SHELL that the user may name above them.
const logged = `umask 077; mkdir -p "$(dirname "$0")"; exec "$@" >>"$0" 2>&1`

var (
	jobLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\d*]\S*)\s+(\S+)(?:\s+\S+){3}\s+(.*)$`) })
	oldJob  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+?) (run|digest)(?: >> (.+) 2>&1)?$`) })
)

// formatBlock sets its variables in each command, since an assignment on a line
// of its own would reach the user's jobs too.
func formatBlock(p Plan) (string, error) {
	if err := p.validate(); err != nil {
		return "", err
	}
	call := "/usr/bin/env " + quote(p.variables()...) + " /bin/sh -c " + quote(logged, p.Log, p.Binary)
	run, digest := call+" run", call+" digest --if-due"
	if len(digest) > maxCommand {
		return "", fmt.Errorf("the cron command would be %d bytes and cron allows %d; PATH takes %d of them: "+
			"try again with a PATH of only the folders that hold git, your agents and node",
			len(digest), maxCommand, len(environment(p.Env).get("PATH")))
	}
	minutes := make([]string, len(p.Minutes))
	for i, minute := range p.Minutes {
		minutes[i] = strconv.Itoa(minute)
	}
	return fmt.Sprintf("%s\n%s * * * * %s\n%d %d * * * %s\n%s\n",
		startMarker, strings.Join(minutes, ","), run, p.DigestMinute, p.DigestHour, digest, endMarker), nil
}

// quote protects words from cron and then from the shell. A % is escaped outside
// the quotes, which suits both Vixie's cron, which drops the backslash, and
// BusyBox's, which does not. Backslashes are kept apart, as some crons read two
// as one.
func quote(words ...string) string {
	escape := strings.NewReplacer(`'`, `'\''`, `%`, `'\%'`, `\`, `\''`)
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + escape.Replace(word) + "'"
	}
	return strings.Join(quoted, " ")
}

// unquote is the inverse of quote, and takes bare words too.
func unquote(command string) []string {
	var words []string
	var word []byte
	quoted, escaped := false, false
	for _, c := range []byte(command + " ") {
		switch {
		case escaped:
			word, escaped = append(word, c), false
		case c == '\'':
			quoted = !quoted
		case c == '\\' && !quoted:
			escaped = true
		case c != ' ' || quoted:
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	return words
}

// splitCrontab parts the lines of our blocks, markers included, from the user's.
func splitCrontab(crontab string) (ours, theirs string, err error) {
	var inside, outside strings.Builder
	number, opened := 0, 0
	for line := range strings.Lines(crontab) {
		number++
		text := strings.TrimSpace(line)
		if strings.HasPrefix(text, startPrefix) {
			if opened > 0 {
				break
			}
			opened = number
		}
		if opened == 0 {
			outside.WriteString(line)
			continue
		}
		inside.WriteString(line)
		if text == endMarker {
			opened = 0
		}
	}
	if opened > 0 {
		return "", "", fmt.Errorf("the nightshift block at line %d of your crontab has no end, so the crontab was left alone: "+
			"run `crontab -e` and add the line %q after nightshift's jobs", opened, endMarker)
	}
	return inside.String(), outside.String(), nil
}

// parseBlock reads what it can of our block, or of nightshift-cli's.
func parseBlock(block string) Plan {
	var plan Plan
	for line := range strings.Lines(block) {
		job := jobLine().FindStringSubmatch(strings.TrimSpace(line))
		if job == nil {
			continue
		}
		minute, hour := job[1], job[2]
		switch verb, call := parseCommand(job[3]); verb {
		case "run":
			plan.Binary, plan.Home, plan.Log, plan.Env = call.Binary, call.Home, call.Log, call.Env
			if hour == "*" {
				plan.Minutes = parseNumbers(minute)
			}
		case "digest":
			plan.DigestHour, _ = strconv.Atoi(hour)
			plan.DigestMinute, _ = strconv.Atoi(minute)
		}
	}
	return plan
}

func parseCommand(command string) (verb string, call Plan) {
	words := unquote(command)
	if shell := slices.Index(words, "/bin/sh"); shell > 0 && len(words) > shell+5 {
		for _, variable := range words[1:shell] {
			call.addVariable(variable)
		}
		call.Log, call.Binary = words[shell+3], words[shell+4]
		return words[shell+5], call
	}
	if old := oldJob().FindStringSubmatch(command); old != nil {
		return old[2], Plan{Binary: old[1], Log: old[3]}
	}
	return "", Plan{}
}

func parseNumbers(list string) []int {
	var numbers []int
	for item := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(item)
		if err != nil {
			return nil
		}
		numbers = append(numbers, n)
	}
	return numbers
}
