//go:build linux

package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (m *machine) script(name, body string) { write(m.path(name), "#!/bin/sh\n"+body, 0o755) }

func (m *machine) link(name, target string) {
	check(os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	check(os.Symlink(target, m.path(name)))
}

func TestToolchainsWork(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.script("~/.pyenv/shims/shim", `exec "$PYENV_ROOT/versions/3/bin/python"`)
	m.script("~/.pyenv/versions/3/bin/python", "echo pyenv")
	m.script("~/.cargo/bin/proxy", `exec "$RUSTUP_HOME/rustc"`)
	m.script("elsewhere/rustup/rustc", "echo rustup")
	m.script("~/.local/share/fnm/node-versions/22/bin/runtime", "echo fnm")
	m.link("run/fnm_multishells/1", m.path("~/.local/share/fnm/node-versions/22"))
	m.script("~/.local/share/uv/tools/lint/bin/lint", `exec "$HOME/.local/share/uv/tools/lint/lib/main"`)
	m.script("~/.local/share/uv/tools/lint/lib/main", "echo uv")
	m.link("~/.local/bin/lint", "../share/uv/tools/lint/bin/lint")
	m.script("~/golang/bin/driver", `exec "$HOME/golang/pkg/tool/compile"`)
	m.script("~/golang/pkg/tool/compile", "echo go")
	write(m.path("~/.tool-versions"), "nodejs 22\n", 0o600)
	write(m.path("~/.config/mise/config.toml"), "[env]\nTOKEN = '"+secret+"'\n[tools]\nnode = '22'\n", 0o600)
	path := []string{systemPath()}
	for _, dir := range []string{"~/.pyenv/shims", "~/.cargo/bin", "run/fnm_multishells/1/bin", "~/.local/bin", "~/golang/bin"} {
		path = append(path, m.path(dir))
	}
	m.environ = append(m.environ, "PATH="+strings.Join(path, ":"), "RUSTUP_HOME="+m.path("elsewhere/rustup"))

	box := m.box(false)
	wantOutput(t, box, "pyenv\nrustup\nfnm\nuv\ngo", `shim; proxy; runtime; lint; driver`)
	wantOutput(t, box, "nodejs 22\n[tools]\n  node = \"22\"", `cat ~/.tool-versions ~/.config/mise/config.toml`)
}

func TestHomeBehindALink(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.script("~/bin/tool", "echo found")
	m.link("linked", m.home)
	m.environ = append(m.environ, "HOME="+m.path("linked"), "PATH="+m.path("linked/bin")+":"+systemPath())
	wantOutput(t, m.box(false).With(Policy{Dir: m.path("linked/work"), Writable: []string{m.path("linked/work")}}), "found", `touch file && tool`)
}

func TestHostProgram(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "~/Downloads/tax.pdf", "~/apps/notes.txt")
	write(m.path("~/apps/node_modules/agent/cli.js"), "#!/usr/bin/env -S runtime --flag\n", 0o755)
	write(m.path("~/apps/node_modules/dependency/index.js"), "dependency", 0o600)
	m.link("~/apps/links/agent", "../node_modules/agent/cli.js")
	m.link("~/apps/links/runtime", m.path("runtimes/1/bin/runtime"))
	m.script("runtimes/1/bin/runtime", `cat "$HOME/apps/node_modules/dependency/index.js"`)
	m.script("~/Downloads/lone", "echo lone")

	box, s := m.box(false), m.sandbox(false)
	agent, lone := m.path("~/apps/links/agent"), m.path("~/Downloads/lone")
	wantOutput(t, box, "", `! test -e "$1"`, agent)
	box = box.With(s.HostProgram(agent)).With(s.HostProgram(lone))
	wantOutput(t, box, "dependencylone", `PATH=$PATH:${1%/*} "$1" && "$2"`, agent, lone)
	wantOutput(t, box, "", `! test -e ~/Downloads/tax.pdf && ! test -e ~/apps/notes.txt`)
}
