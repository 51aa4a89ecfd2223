//go:build unix

package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"nightshift/internal/testkit/gittest"
)

// marker is a file that planted programs write.
type marker struct {
	tb   testing.TB
	path string
}

func (m marker) check() {
	m.tb.Helper()
	if exists(m.path) {
		m.tb.Fatalf("a planted program ran:\n%s", read(m.tb, m.path))
	}
}

// plantIn gives git folders hooks, and settings that name a program.
func plantIn(tb testing.TB, gitDirs ...string) marker {
	tb.Helper()
	dir := tb.TempDir()
	program := dir + "/program"
	script := []byte("#!/bin/sh\necho \"$0 $*\" >>'" + dir + "/marker'\n")
	must(tb, os.WriteFile(program, script, 0o700))
	for _, gitDir := range gitDirs {
		must(tb, os.MkdirAll(gitDir+"/hooks", 0o700))
		for _, hook := range []string{"post-index-change", "reference-transaction", "post-checkout", "pre-commit", "post-commit", "update", "pre-auto-gc"} {
			must(tb, os.Symlink(program, filepath.Join(gitDir, "hooks", hook)))
		}
		config, _ := os.ReadFile(gitDir + "/config")
		gittest.Write(tb, gitDir, files{"config": string(config) + fmt.Sprintf(`[core]
			fsmonitor = %[1]s
			alternateRefsCommand = %[1]s
			[filter "planted"]
			clean = %[1]s
			smudge = %[1]s
			[diff "planted"]
			textconv = %[1]s
			command = %[1]s
			[merge "planted"]
			driver = %[1]s
			`, program)})
	}
	return marker{tb, dir + "/marker"}
}

func TestNothingPlantedRuns(t *testing.T) {
	t.Parallel()
	global := t.TempDir()
	f := mirrorOf(t, newStore(t, "GIT_CONFIG_GLOBAL="+global+"/config"), withSubmodules(t))
	f.userCommits("seq 9 >a")
	tree := f.tree(Work)
	const attributes = "echo '* filter=planted diff=planted merge=planted' | tee .gitattributes lib/.gitattributes >.git/info/attributes"
	sh(t, tree.Root(), "echo 10 >>a; git commit -qam x; git init -q nested; git init -q dir; touch nested/x dir/x lib/x lib/inner/x; echo 2 >lib/l;"+attributes)
	root := tree.Root()
	marker := plantIn(t, global, root+"/.git", root+"/lib/.git", root+"/lib/inner/.git", root+"/nested/.git", root+"/dir/.git")

	must(t, tree.Disarm())
	commit := f.capture(tree).Commit
	equal(t, "changes", f.changes(commit), "A .gitattributes, M a, A dir/x, A nested/x")
	f.treeAt(Verify, commit)
	_, err := f.Patch(t.Context(), f.head, commit, 1<<20)
	must(t, err)
	f.userCommits("seq 0 9 >a; echo '* merge=planted' >.gitattributes")
	_, err = f.Rebase(t.Context(), commit, f.head)
	fails(t, err, ErrConflict)
	marker.check()

	sh(t, root, "git status") // the plants are live for a git that trusts the tree
	must(t, os.Remove(marker.path))
	sh(t, root, "echo '[broken' >>lib/.git/config")
	f.capture(tree)
	sh(t, f.tree(Work).Root(), "git status; git commit --allow-empty -m x")
	marker.check()
}

func TestAgentSettingsAreInert(t *testing.T) {
	t.Parallel()
	content := files{".claude/settings.json": "{}", "app/.MCP.json": "{}", ".github/hooks/x": "", ".github/ci.yml": "", "app/a": "", ".gitignore": "*.local.json"}
	inert := files{".github/ci.yml": "", "app/a": "", ".gitignore": "*.local.json"}
	f := setUp(t, content)
	equal(t, "verify", onDisk(t, f.tree(Verify).Root()), content)
	tree := f.tree(Work, ".claude", "app")
	equal(t, "work", onDisk(t, tree.Root()), inert)
	equal(t, "status", sh(t, tree.Root(), "git add -A; git stash -q; git reset -q --hard; git status -s"), "")
	equal(t, "empty", f.capture(tree).Empty, true)

	const changes = "M .claude/settings.json, A .codex/config.toml, A .vscode, A app/opencode.json"
	sh(t, tree.Root(), `mkdir .claude .codex; echo 1 >.claude/settings.json; touch .claude/settings.local.json .codex/config.toml app/opencode.json
		printf {} >app/.MCP.json; ln -s app .vscode`)
	equal(t, "armed", f.changes(f.capture(tree).Commit), changes)
	for range 2 {
		must(t, tree.Disarm())
		equal(t, "left", sh(t, tree.Root(), "find . -name .git -prune -o ! -type d -print | sort"), "./.github/ci.yml\n./.gitignore\n./app/a")
		equal(t, "disarmed", f.changes(f.capture(tree).Commit), changes)
	}
	sh(t, tree.Root(), "echo 2 >.claude/settings.json")
	commit := f.capture(tree).Commit
	equal(t, "the newer one", sh(t, f.dir, "git show "+commit+":.claude/settings.json"), "2")

	for _, next := range []string{commit, f.head} {
		tree = f.treeAt(Work, next, ".claude", "app")
		equal(t, "after a reset", onDisk(t, tree.Root()), inert)
		equal(t, "status", sh(t, tree.Root(), "git status -s"), "")
		equal(t, "changes", f.changes(f.capture(tree).Commit), f.changes(next))
	}
	_, err := mirrorOf(t, f.store, f.repo+"/.claude").Acquire(t.Context(), "job", Work)
	mentions(t, err, "holds agent settings")
}
