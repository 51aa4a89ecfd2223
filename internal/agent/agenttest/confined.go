package agenttest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"nightshift/internal/agent"
	"nightshift/internal/sandbox"
	"nightshift/internal/testkit/realagent"
	"nightshift/internal/testkit/sandboxtest"
	"nightshift/internal/testkit/scriptedmodel"
)

// RunConfined runs the part of the suite that has the real sandbox around the
// CLI. It is a top-level test, which root runs as an ordinary user too.
func RunConfined(t *testing.T, subject Subject) {
	t.Helper()
	if orders := os.Getenv(ordersVariable); orders != "" {
		startAndDie(t, subject, orders)
	}
	realagent.AlsoAsOrdinaryUser(t)
	confined := func(test func(*World)) func(*World) {
		return func(w *World) { w.Confine(); test(w) }
	}
	off := func(test func(*World)) func(*World) {
		return func(w *World) { w.confineIn(w.sandboxOff); test(w) }
	}
	runAll(t, subject, map[string]func(*World){
		"edit and test":                  confined(editAndTest),
		"edit and test with no sandbox":  off(editAndTest),
		"resume days later":              confined(resumeDaysLater),
		"resume an unfinished turn":      confined(resumeUnfinished),
		"lost conversation":              confined(lostConversation),
		"attach after kill -9":           confined(attachAfterKill),
		"stall":                          confined(stall),
		"a long command is no stall":     confined(longCommand),
		"interrupt":                      confined(interrupt),
		"close ends commands":            confined(closeEndsCommands),
		"files and secrets stay out":     confined(noWayOut),
		"refused hosts":                  confined(refusedHosts),
		"settings are inert":             confined(settingsAreInert),
		"planted settings":               confined(plantedSettings),
		"planted links":                  confined(plantedLinks),
		"login":                          confined(liveLogin),
		"login shared by parallel jobs":  confined(parallelLogins),
		"login with no sandbox":          off(liveLogin),
		"login renewed beside a process": confined(loginRenewedMeanwhile),
		"a missing sandbox":              missingSandbox,
	})
}

// Confine makes the conversations to come confined ones, with the project and the
// markers writable.
func (w *World) Confine() {
	w.confineIn(func(options sandbox.Options) *sandbox.Sandbox { return sandboxtest.With(w, options) })
}

func (*World) sandboxOff(options sandbox.Options) *sandbox.Sandbox {
	options.Off = true
	return sandbox.New(options)
}

// confineIn makes the sandbox anew for each process, as the environment may change.
func (w *World) confineIn(newSandbox func(sandbox.Options) *sandbox.Sandbox) {
	w.Options.Access = agent.Confined
	w.confinement = func() *agent.Confinement {
		s := newSandbox(sandbox.Options{Environ: w.Settings.Environ, Home: w.Settings.Home})
		policy := sandbox.Policy{Dir: w.Options.Dir, Writable: []string{w.Options.Dir, w.markers}, Env: []string{"CACHE_KEY=the box's own"}}
		return &agent.Confinement{Box: s.Box(policy), StateDir: w.stateDir()}
	}
}

func (w *World) stateDir() string {
	return filepath.Join(w.Settings.Home, "jobs", strconv.Itoa(w.job), "agent")
}

// run has the model run a shell command in a new process, and returns its output.
func (w *World) run(format string, args ...any) string {
	w.Helper()
	w.Say(step{Shell: fmt.Sprintf(format, args...)})
	w.Succeeded(w.Ask("run it"))
	return w.LastRequest().ToolResult
}

func (w *World) read(path string) string {
	w.Helper()
	data, err := os.ReadFile(path)
	w.Must(err)
	return string(data)
}

func editAndTest(w *World) {
	w.Must(exec.CommandContext(w.ctx, "git", "init", "--quiet", "--template=", w.Options.Dir).Run())
	w.Plant("test.sh", `. ./sum.sh; [ "$(sum 1 2)" = 3 ] && echo "passed with $CACHE_KEY"`)
	w.Plant("sum.sh", "sum() { echo 0; }\n")
	w.Plant("build/old", "")
	const mended = "sum() {\n\techo $(($1 + $2))\n}\n"
	w.Say(
		step{Write: scriptedmodel.File{Path: "sum.sh", Content: mended}},
		// Claude Code would ask before this, even where it may edit.
		step{Write: scriptedmodel.File{Path: ".vscode/settings.json", Content: "{}\n"}},
		step{Shell: "rm -r build && sh test.sh"},
		step{Text: "Mended."})

	w.Equal("text", w.Succeeded(w.Ask("mend the sum")).Text, "Mended.")
	w.contains("the test's output", w.LastRequest().ToolResult, "passed with the box's own")
	w.Equal("the edited file", w.read(filepath.Join(w.Options.Dir, "sum.sh")), mended)
	w.Equal("first call", seen[agent.ToolCall](w).Verb+" "+seen[agent.ToolCall](w).Target, "edit sum.sh")
	w.Equal("permission requests", len(All[agent.PermissionRequest](w.events)), 0)
	w.Equal("notices", All[agent.Notice](w.events), []agent.Notice(nil))
	w.Equal("login", w.LastRequest().Credential, realagent.Credential)
	w.Equal("last used", w.Agent().LastUsed().IsZero(), true)
	entries, err := filepath.Glob(filepath.Join(w.Options.Dir, "*"))
	w.Must(err)
	for i := range entries {
		entries[i] = filepath.Base(entries[i])
	}
	w.Equal("the workspace", entries, []string{".git", ".vscode", "README.md", "sum.sh", "test.sh"})

	first := w.Model.Requests()[0]
	if first.Size > w.subject.ConfinedBudget {
		w.Errorf("a confined request has %d bytes, want at most %d", first.Size, w.subject.ConfinedBudget)
	}
	for _, tool := range first.Tools {
		isPart := func(part string) bool { return strings.Contains(strings.ToLower(tool), part) }
		if slices.ContainsFunc([]string{"web", "mcp", "agent", "task"}, isPart) {
			w.Errorf("the model was offered the tool %s", tool)
		}
	}
}

// resumeDaysLater also moves to another tree, as a job that has waited may.
func resumeDaysLater(w *World) {
	w.Options.Schema = json.RawMessage(`{"type": "object", "required": ["n"], "additionalProperties": false, "properties": {"n": {"type": "number"}}}`)
	w.Model.SetScript(scriptedmodel.Script{
		{After: "first", Steps: []step{{Shell: "touch made.txt"}, {Structured: json.RawMessage(`{"n":2}`)}}},
		{Steps: []step{{Structured: json.RawMessage(`{"n":1}`)}}},
	})
	w.Equal("first answer", string(w.Succeeded(w.Ask("first")).Structured), `{"n":1}`)
	w.Must(exec.CommandContext(w.ctx, "find", w.stateDir(), "-exec", "touch", "-h", "-d", "90 days ago", "{}", "+").Run())
	w.Must(os.Rename(w.Options.Dir, w.Options.Dir+" 2"))
	w.Options.Dir += " 2"

	w.Options.Resume = seen[agent.Began](w).ConversationID
	for range 2 {
		result := w.Succeeded(w.Ask("again"))
		w.Equal("answer", string(result.Structured), `{"n":2}`)
		w.Equal("usage", tokens(result.Usage), agent.Usage{InputTokens: 200, OutputTokens: 20})
	}
	w.Equal("prompts remembered", w.LastRequest().Earlier, []string{"first", "again"})
	w.Equal("made in the new tree", w.made(), true)
}

func missingSandbox(w *World) {
	for cause, setUp := range map[string]func(dir string){
		"install the package bubblewrap": func(string) {},
		"No permissions": func(dir string) {
			WriteScript(w, filepath.Join(dir, "bwrap"), "echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
		},
	} {
		dir := w.TempDir()
		setUp(dir)
		w.confineIn(func(sandbox.Options) *sandbox.Sandbox {
			return sandbox.New(sandbox.Options{Environ: []string{"PATH=" + dir}})
		})
		message := w.FailedAs(w.Ask("hello"), agent.Refused).Message
		w.contains("message", message, cause)
		w.contains("message", message, "sandbox: off")
	}
	w.Equal("requests", len(w.Model.Requests()), 0)
}
