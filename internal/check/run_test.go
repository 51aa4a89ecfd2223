package check

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"nightshift/internal/sandbox"
	"nightshift/internal/testkit/sandboxtest"
)

func TestEveryLineOfAPlainCheckCounts(t *testing.T) {
	for script, passes := range map[string]bool{
		"true":                         true,
		"\ufefftrue\r\n\r\ntrue\r\n":   true,
		"false\ntrue":                  false,
		"false && true # why\ntrue":    false,
		"false &&\n true\n\n# a\ntrue": false,
		"! true\ntrue":                 false,
		"(false)\ntrue":                false,
		"false || true\ntrue":          true,
		"cd .nightshift\n[ -f check ]": true,
		"cat <<E && true\na && b\nE\n[ 'é &&\n' = 'é &&\n' ]": true,
		"if false && true\nthen false\nfi\ntrue":              true,
		"set +e\nfalse && true\n[ $? = 1 ]":                   true,
		"#!/bin/sh\nfalse\ntrue":                              true,
		"\ufeff#!/usr/bin/env sh\r\nexit 0\r\n":               true,
		"#!/bin/sh -e\nfalse\ntrue":                           false,
		"#!/usr/bin/awk -f\nBEGIN { print(1) }":               true,
	} {
		project := files{ownFile: script}
		if result := run(t, project.plan(t, ""), openBox(project.write(t)), Options{}); result.Passed != passes {
			t.Errorf("%q: %+v", script, result)
		}
	}
}

func TestTheUsersCheckRunsWhateverTheTreeHolds(t *testing.T) {
	plan := files{"web/" + ownFile: "#!/bin/sh -e\ncd /\ncd \"$(dirname \"$0\")/..\"\ncat marker \"$(dirname \"$0\")/helper\"\nexit 3"}.plan(t, "web")
	for want, tree := range map[string]files{
		"here beside": {"web/marker": "here", "web/" + ownFile: "exit 0", "web/.nightshift/helper": " beside"},
		"no folder":   {"web/marker": "no folder"},
		"a file":      {"web/marker": "a file", "web/.nightshift": ""},
	} {
		dir := filepath.Join(tree.write(t), "web")
		before, _ := filepath.Glob(dir + "/*")
		result := run(t, plan, openBox(dir), Options{})
		wantEqual(t, result.Failed, ownFile)
		wantParts(t, result.Excerpt, want)
		after, _ := filepath.Glob(dir + "/*")
		wantEqual(t, after, before)
	}
}

func TestTheCheckIsNotWrittenThroughALink(t *testing.T) {
	plan, root, outside := files{"web/" + ownFile: "true"}.plan(t, "web"), t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, root+"/web"); err != nil {
		t.Fatal(err)
	}
	if _, err := plan.Run(t.Context(), openBox(root+"/web"), Options{}); err == nil {
		t.Error("the check ran outside the tree")
	}
}

func TestInsideTheSandbox(t *testing.T) {
	project := files{
		ownFile: `[ -z "$(git status --porcelain)" ]` + "\n" + `cd "$(dirname "$0")/.." && tool`, "web/package.json": "{}", "tool": "#!/bin/sh\necho $CI$NO_COLOR; exit 4",
		".nightshift/nightshift.toml": `check.setup = ["git init -q", "mkdir -p web/node_modules/.bin && install tool web/node_modules/.bin", "git add . && git -c user.name=a -c user.email=a commit -qm a"]`,
	}
	plan, root := project.plan(t, "web"), project.write(t)
	box := sandboxtest.New(t).Box(sandbox.Policy{Dir: root + "/web", Writable: []string{root}})
	if result, err := plan.Prepare(t.Context(), box, Options{}); err != nil || !result.Passed {
		t.Fatal(result, err)
	}
	wantEqual(t, run(t, plan, box, Options{}).Excerpt, ".nightshift/check failed with exit code 4.\ntrue")
}

func TestOptions(t *testing.T) {
	plan := Plan{Steps: []Step{{Name: "a", Script: "echo fine", Quick: true}, {Name: "b", Script: "echo one; exit 2"}, {Name: "c", Script: "echo two >&2; false"}}}
	box, log := openBox(t.TempDir()), filepath.Join(t.TempDir(), "logs", "check.log")
	wantEqual(t, run(t, Plan{}, box, Options{}).Passed, true)
	wantEqual(t, run(t, plan, box, Options{Quick: true, Log: log}).Passed, true)
	wantEqual(t, run(t, plan, box, Options{Log: log}).Excerpt, "b failed with exit code 2.\none")
	all := run(t, plan, box, Options{KeepGoing: true})
	wantEqual(t, all, Result{Failed: "b, c", Excerpt: "b failed with exit code 2.\none\n\nc failed with exit code 1.\ntwo", Took: all.Took})
	written, _ := os.ReadFile(log)
	wantParts(t, string(written), "==> a\nfine\n==> a\nfine\n==> b\none\n")
}

func TestAHangingCheck(t *testing.T) {
	plan := Plan{Steps: []Step{{Name: "hang", Script: "tail -f /dev/null"}, {Name: "next", Script: "false"}}}
	result := run(t, plan, openBox(t.TempDir()), Options{Timeout: 50 * time.Millisecond, KeepGoing: true})
	wantEqual(t, []any{result.Passed, result.TimedOut, result.Failed}, []any{false, true, "hang"})
	wantParts(t, result.Excerpt, "hang was stopped at the time limit", "check.timeout_s")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := plan.Run(ctx, openBox(t.TempDir()), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled check gives %v", err)
	}
}

func TestAMissingToolIsNamed(t *testing.T) {
	for script, want := range map[string]string{
		"no-such-tool run":                                    "no-such-tool",
		"#!/usr/bin/env no-such-tool\nx":                      "no-such-tool",
		"#!/no/such/shell\nx":                                 "/no/such/shell",
		"no-such-tool || true\nfalse":                         "",
		"echo 'make: gcc: No such file or directory'; exit 2": "gcc",
		"echo '/a/python3: No module named pytest'; exit 1":   "pytest",
	} {
		project := files{ownFile: script}
		if result := run(t, project.plan(t, ""), openBox(project.write(t)), Options{}); result.Missing != want || result.Passed {
			t.Errorf("%q: %+v", script, result)
		}
	}
}

func TestAnExcerptNamesPathsFromTheProject(t *testing.T) {
	project := files{ownFile: `echo "$0" "$PWD/a.go"; false`}
	root, _ := filepath.EvalSymlinks(project.write(t))
	wantParts(t, run(t, project.plan(t, ""), openBox(root), Options{}).Excerpt, "\n.nightshift/check a.go")
}

func FuzzStrict(f *testing.F) {
	f.Add("a <<E && b\nx\nE\n! c; d &\nif e; then f; fi\ng")
	f.Fuzz(func(t *testing.T, script string) {
		if _, err := parseShell(script); err == nil {
			if _, err := parseShell(strict(script)); err != nil {
				t.Errorf("%q no longer parses: %v", strict(script), err)
			}
		}
	})
}
