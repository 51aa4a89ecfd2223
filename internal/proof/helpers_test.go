package proof_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/change"
	"nightshift/internal/proof"
	"nightshift/internal/sandbox"
	"nightshift/internal/testkit/gittest"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

type files = map[string]string

// edit changes a project. It panics if it does not apply, so that no row tests nothing.
type edit func(files)

func replace(name, old, replacement string) edit {
	return func(f files) {
		if !strings.Contains(f[name], old) {
			panic(name + " has no " + old)
		}
		f[name] = strings.ReplaceAll(f[name], old, replacement)
	}
}

// add appends to a file, or makes it.
func add(name, content string) edit { return func(f files) { f[name] += content } }

func remove(name string) edit { return func(f files) { delete(f, name) } }

func move(from, to string) edit { return func(f files) { f[to] = f[from]; delete(f, from) } }

func all(edits ...edit) edit {
	return func(f files) {
		for _, e := range edits {
			e(f)
		}
	}
}

func apply(base files, e edit) files {
	edited := maps.Clone(base)
	if e != nil {
		e(edited)
	}
	return edited
}

func diff(before, after files) change.Set {
	version := func(side files, name string) change.Version {
		content, ok := side[name]
		if !ok {
			return change.Version{}
		}
		return change.Version{Mode: change.Regular, Size: int64(len(content)), Content: []byte(content)}
	}
	both := maps.Clone(before)
	maps.Copy(both, after)
	set := change.Set{Base: "base", Commit: "commit"}
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if f := (change.File{Path: name, Before: version(before, name), After: version(after, name)}); !cmp.Equal(f.Before, f.After) {
			set.Files = append(set.Files, f)
		}
	}
	return set
}

// missing skips for want of a toolchain, unless CI is set.
func missing(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what + " is missing")
	}
	t.Skip(what + " is missing")
}

// trial is a change to a project, and what running its tests must show.
type trial struct {
	name string
	// base edits the project before the change does.
	base, change edit
	// proves lists the tests that prove the change. how is part of the reason.
	proves []string
	how    string
	// everyday rows run without the tag slow.
	everyday bool
	baseRed  bool
	project  string
	settings proof.Settings
	timeout  time.Duration
	// setUp runs in the tree, as set-up and the check would have.
	setUp string
}

type toolchain struct {
	name    string
	needs   []string
	project files
	trials  []trial
}

func toolchains() []toolchain {
	return slices.Concat([]toolchain{goToolchain(), pythonToolchain(), rustToolchain(), commandToolchain()}, javascriptToolchains())
}

func runTrials(t *testing.T, everyday bool) {
	t.Helper()
	for _, chain := range toolchains() {
		for _, row := range chain.trials {
			if row.everyday == everyday {
				t.Run(chain.name+"/"+row.name, func(t *testing.T) {
					t.Parallel()
					row.verify(t, chain.input(t, row, sandbox.New(sandbox.Options{Off: true, Environ: os.Environ()})))
				})
			}
		}
	}
}

func (c toolchain) input(t *testing.T, row trial, confine *sandbox.Sandbox) proof.Input {
	t.Helper()
	before := apply(c.project, row.base)
	after := apply(before, row.change)
	root := gittest.Plain(t, after)
	for _, program := range c.needs {
		if installed, ok := strings.CutPrefix(program, "npm:"); ok {
			linkRunners(t, root, installed)
		} else if _, err := exec.LookPath(program); err != nil {
			missing(t, program)
		}
	}
	box := confine.Box(sandbox.Policy{Dir: root, Writable: []string{root}})
	if row.setUp != "" {
		if ended, err := box.Run(t.Context(), sandbox.Command{Script: row.setUp, Log: filepath.Join(t.TempDir(), "log")}); err != nil || ended.ExitCode != 0 {
			t.Fatalf("%s: %+v, %v", row.setUp, ended, err)
		}
	}
	if row.timeout == 0 {
		row.timeout = 5 * time.Minute
	}
	return proof.Input{
		Change: diff(before, after), Project: row.project, Root: root, Box: box,
		Settings: row.settings, BaseRed: row.baseRed, LogDir: t.TempDir(), Timeout: row.timeout,
	}
}

func linkRunners(t *testing.T, root, program string) {
	t.Helper()
	modules, _ := filepath.Abs("../../.cache/runners/node_modules")
	if _, err := os.Stat(filepath.Join(modules, ".bin", program)); err != nil {
		missing(t, program+", which .ci/install-runners installs,")
	}
	if err := os.Symlink(modules, filepath.Join(root, "node_modules")); err != nil {
		t.Fatal(err)
	}
}

func (row trial) verify(t *testing.T, in proof.Input) {
	t.Helper()
	got, err := proof.Prove(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	want := proof.Checked
	if row.proves != nil {
		want = proof.Proven
	}
	if got.Verdict != want || !slices.Equal(got.Tests, row.proves) || !strings.Contains(got.How, row.how) || got.Commit != "commit" || len(got.Concerns) > 0 {
		t.Errorf("got %+v\nwant %s by %q, %q", got, want, row.proves, row.how)
		logs, _ := filepath.Glob(filepath.Join(in.LogDir, "*"))
		for _, name := range logs {
			content, _ := os.ReadFile(name)
			t.Logf("%s:\n%.1500s", filepath.Base(name), content)
		}
	}
	for _, f := range in.Change.Files {
		content, err := os.ReadFile(filepath.Join(in.Root, f.Path))
		if (err == nil) != f.After.Exists() || string(content) != string(f.After.Content) {
			t.Errorf("%s is not as committed: %q, %v", f.Path, content, err)
		}
	}
}

// Parts of the reasons.
const (
	failsWithout  = "fails without it"
	killsMutant   = "fails when the new code is broken on purpose"
	passesAnyway  = "passes without the change too"
	noAssertion   = "asserts nothing"
	survives      = "no assertion failed"
	unsteady      = "changed its result"
	readsSource   = "reads the text"
	notRun        = "skipped or do not run"
	nothingToShow = "alters no source code"
)
