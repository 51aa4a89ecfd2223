package agent_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/agent"
	"nightshift/internal/agent/agenttest"
)

func TestLocate(t *testing.T) {
	here, bin := t.TempDir(), filepath.Join(t.TempDir(), "my tools")
	must(t, os.Mkdir(bin, 0o700))
	installed := filepath.Join(bin, "toy")
	agenttest.WriteScript(t, installed, "")
	agenttest.WriteScript(t, filepath.Join(here, "toy"), "")
	must(t, os.WriteFile(filepath.Join(bin, "plain"), nil, 0o600))
	t.Chdir(here)

	for _, test := range []struct{ binary, path, want string }{
		{"", ".::" + bin, installed},
		{installed, "", installed},
		{"", ".", ""},
		{"sh", bin, ""}, // on our own PATH only
		{"plain", bin, ""},
		{bin, bin, ""},
	} {
		cli := agent.CLI{Name: "toy", Install: "get toy", Settings: agent.Settings{Binary: test.binary, Environ: []string{"PATH=" + test.path}}}
		got, err := cli.Locate()
		failure, _ := errors.AsType[*agent.Failure](err)
		if got != test.want || got == "" && (failure.Kind != agent.NotInstalled || !strings.Contains(failure.Message, "get toy")) {
			t.Errorf("%q on %q: got %q and %v, want %q", test.binary, test.path, got, err, test.want)
		}
	}
}

func TestACLIFindsTheRuntimeBesideIt(t *testing.T) {
	bin := t.TempDir()
	agenttest.WriteScript(t, filepath.Join(bin, "toy"), "exec runtime")
	agenttest.WriteScript(t, filepath.Join(bin, "runtime"), "echo '4.5.6 (Toy)'")
	cli := agent.CLI{Name: "toy", Settings: agent.Settings{Binary: filepath.Join(bin, "toy")}}
	if found, err := cli.Identify(t.Context()); err != nil || found.Version != "4.5.6" {
		t.Errorf("got %+v and %v, want the version 4.5.6", found, err)
	}

	must(t, os.Remove(filepath.Join(bin, "runtime")))
	if _, err := cli.Identify(t.Context()); err == nil || !strings.Contains(err.Error(), "runtime") {
		t.Errorf("got %v, want an error that names what is missing", err)
	}
}

func TestCarried(t *testing.T) {
	got := agent.Carried([]string{
		"CODEX_HOME=/old", "CODEX_HOME=/home/a@b/codex", "CLAUDE_CONFIG_DIR=/my claude", "CLAUDE_CODE_USE_BEDROCK=1",
		"HTTPS_PROXY=http://proxy:3128", "NO_PROXY=", "PATH=/bin",
		"http_proxy=user:secret@proxy", "ANTHROPIC_BASE_URL=https://gateway/?key=secret",
		"ANTHROPIC_API_KEY=secret", "CLAUDE_CODE_OAUTH_TOKEN=secret", "OPENAI_API_KEY=secret", "AWS_SECRET_ACCESS_KEY=secret",
	})
	want := []string{"CLAUDE_CODE_USE_BEDROCK=1", "CLAUDE_CONFIG_DIR=/my claude", "CODEX_HOME=/home/a@b/codex", "HTTPS_PROXY=http://proxy:3128"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestInHomeSeesThroughALink(t *testing.T) {
	target, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	link := filepath.Join(t.TempDir(), "home")
	must(t, os.Symlink(target, link))
	for dir, want := range map[string]bool{link: true, target + "/snapshots/1": true, target + "-app": false, "": false} {
		if got := (agent.Settings{Home: link}).InHome(dir); got != want {
			t.Errorf("%q: got %t, want %t", dir, got, want)
		}
	}
}
