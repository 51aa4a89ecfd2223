//go:build unix

package timer

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// dialects turn a crontab command into what the daemon hands to the shell.
var dialects = map[string]func(string) string{
	"Debian":  func(command string) string { return vixie(command, `%\`) },
	"cronie":  func(command string) string { return vixie(command, `%`) },
	"BusyBox": func(command string) string { return command },
}

// vixie ends the command at a bare %, and drops the backslash from escapable.
func vixie(command, escapable string) string {
	var out []byte
	escaped := false
	for _, c := range []byte(command) {
		if escaped && strings.IndexByte(escapable, c) >= 0 {
			out = out[:len(out)-1]
		} else if c == '%' {
			break
		}
		out, escaped = append(out, c), c == '\\' && !escaped
	}
	return string(out)
}

func (m machine) shell(command string) string {
	m.Helper()
	cmd := exec.CommandContext(m.Context(), "/bin/sh", "-c", command)
	cmd.Env = Plan{}.Environ(m.environ)
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

func TestLinesRunAsCronWouldRunThem(t *testing.T) {
	const odd = `it's 100% a=$b \\ "c"`
	for name, dialect := range dialects {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.script("version manager/node", `echo "node runs $2"`)
			m.write("my tools/agent", "#!/usr/bin/env node\n")
			m.ok(os.Chmod(m.path("my tools/agent"), 0o755))
			m.script(odd+"/nightshift", `agent "$*"; printf '%s\n' "$NIGHTSHIFT_HOME" >&2`)
			plan := m.plan()
			plan.Binary, plan.Home, plan.Log = m.path(odd+"/nightshift"), m.path(odd), m.path(odd+"/logs/log")
			plan.Env = []string{"PATH=" + m.path("version manager") + ":" + m.path("my tools") + ":/usr/bin:/bin"}
			block, err := formatBlock(plan)
			m.ok(err)

			lines := strings.Split(block, "\n")
			if len(lines) != 5 {
				t.Fatalf("want two markers and two jobs, and no variable that could leak:\n%s", block)
			}
			for i, schedule := range []string{"0,30 * * * * ", "45 7 * * * "} {
				if out := m.shell(dialect(strings.TrimPrefix(lines[i+1], schedule))); out != "" {
					t.Errorf("cron would mail %q", out)
				}
			}
			m.wantFile(odd+"/logs/log", "node runs run\n"+plan.Home+"\nnode runs digest --if-due\n"+plan.Home+"\n")
			m.wantPrivate(odd + "/logs/log")
		})
	}
}

func TestAnyWordSurvivesCronAndTheShell(t *testing.T) {
	const alphabet = `'\%"$ a*;#` + "`"
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 500)
	for i := range words {
		for range 1 + random.IntN(6) {
			words[i] += string(alphabet[random.IntN(len(alphabet))])
		}
	}
	if !slices.Equal(unquote(quote(words...)), words) {
		t.Error("unquote does not undo quote")
	}
	m := newMachine(t)
	for name, dialect := range dialects {
		if got := m.shell(`printf '%s\n' ` + dialect(quote(words...))); got != strings.Join(words, "\n")+"\n" {
			t.Errorf("%s changes the words", name)
		}
	}
}

func FuzzCrontab(f *testing.F) {
	f.Add("@daily backup\n"+oldBlock, "it's 100%")
	f.Add(startMarker+"\n* * * * * env /bin/sh -c 'a", `\`)
	f.Fuzz(func(t *testing.T, crontab, value string) {
		ours, theirs, err := splitCrontab(crontab)
		if err == nil && len(ours)+len(theirs) != len(crontab) {
			t.Errorf("%q + %q lost something", ours, theirs)
		}
		parseBlock(crontab) // must not panic

		plan := Plan{Binary: "/" + value, Home: "/h", Log: "/h/log", Env: []string{"V=" + value}, Minutes: []int{5}}
		block, err := formatBlock(plan)
		if err != nil {
			return
		}
		ours, again, err := splitCrontab(block + theirs)
		if got := parseBlock(ours); err != nil || again != theirs || got.Binary != plan.Binary || !slices.Equal(got.Env, plan.Env) {
			t.Errorf("read back %+v and %q, %v", got, again, err)
		}
	})
}
