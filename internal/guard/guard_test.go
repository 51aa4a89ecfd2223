package guard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/change"
)

func version(content string) change.Version {
	return change.Version{Mode: change.Regular, Size: int64(len(content)), Content: []byte(content)}
}

func added(path, content string) change.File { return change.File{Path: path, After: version(content)} }

func deleted(path, content string) change.File {
	return change.File{Path: path, Before: version(content)}
}

func edited(path, before, after string) change.File {
	return change.File{Path: path, Before: version(before), After: version(after)}
}

func link(path, target string) change.File {
	file := added(path, target)
	file.After.Mode = change.Symlink
	return file
}

// wantDetail checks for one objection of the kind that holds want, or for none if want is "".
func wantDetail(t *testing.T, rules Rules, kind, want string, files ...change.File) {
	t.Helper()
	var details []string
	for _, objection := range Examine(change.Set{Files: files}, false, rules, nil) {
		if objection.Kind == kind {
			details = append(details, objection.Detail)
		}
	}
	if want == "" && len(details) > 0 || want != "" && (len(details) != 1 || !strings.Contains(details[0], want)) {
		t.Errorf("%s holding %.80q: got %q, want %q", files[0].Path, files[0].After.Content, details, want)
	}
}

func TestALocalBranchOnlyNotesSizeAndDependencies(t *testing.T) {
	set := change.Set{Files: []change.File{added("go.sum", "x"), deleted("CODEOWNERS", "x")}}
	history := Objection{History, "", "The agent rewrote or dropped commits that were there before it started.", true}
	owners := Objection{Protected, "CODEOWNERS", "CODEOWNERS was deleted, and is protected because it says who must review changes.", true}
	lockfile := Objection{Dependency, "go.sum", "The lockfile go.sum was added.", false}
	size := Objection{Size, "", "The change touches 2 files, and guard.max_files is 1.", false}
	if diff := cmp.Diff([]Objection{history, owners, lockfile, size}, Examine(set, true, Rules{MaxFiles: 1, Local: true}, nil)); diff != "" {
		t.Error(diff)
	}
	lockfile.Holds, size.Holds = true, true
	if diff := cmp.Diff([]Objection{lockfile, owners, size}, Examine(set, false, Rules{MaxFiles: 1}, nil)); diff != "" {
		t.Error(diff)
	}
}

func TestSize(t *testing.T) {
	code, lockfile := change.File{Path: "a.go", Added: 6, Removed: 4}, change.File{Path: "yarn.lock", Added: 9000}
	wantDetail(t, Rules{MaxLines: 10, MaxFiles: 2}, Size, "", code, lockfile)
	wantDetail(t, Rules{MaxLines: 9}, Size, "10 lines, and guard.max_lines is 9", code, lockfile)
	wantDetail(t, Rules{}, Size, "not searched for secrets", change.File{Path: "dump.sql", After: change.Version{Mode: change.Regular, Size: change.MaxContent + 1}})
}

func TestProtectedPaths(t *testing.T) {
	rules := Rules{Project: "apps/[web]", Protected: []string{"db/**", "*.sql", "billing/", "/Makefile", "./infra/*.tf"}}
	for path, want := range map[string]string{
		".github/workflows/ci.yml":        "configures CI",
		".GitHub/Workflows/ci.yml":        "configures CI",
		".gitlab-ci.yml":                  "configures CI",
		"Jenkinsfile":                     "configures CI",
		"apps/api/.nightshift/check":      "rules for nightshift",
		".husky/pre-commit":               "git hooks",
		"lefthook.yml":                    "git hooks",
		".gitmodules":                     "fetches code",
		".github/CODEOWNERS":              "must review",
		"pkg/.claude/settings.json":       "coding agent",
		".mcp.json":                       "coding agent",
		"apps/[web]/db/a/b.go":            "matches db/** in guard.protected",
		"apps/[web]/deep/seed.SQL":        "*.sql",
		"apps/[web]/src/billing/a.go":     "billing/",
		"apps/[web]/Makefile":             "/Makefile",
		"apps/[web]/infra/main.tf":        "./infra/*.tf",
		"apps/[web]/sub/Makefile":         "",
		"apps/w/db/a.go":                  "",
		"db/a.sql":                        "",
		".github/ISSUE_TEMPLATE/bug.md":   "",
		"src/hooks/useCart.ts":            "",
		"internal/codeowners/parse.go":    "",
		"testdata/.github/workflows/a.ym": "",
		"AGENTS.md":                       "",
	} {
		wantDetail(t, rules, Protected, want, edited(path, "a", "b"))
	}
	wantDetail(t, Rules{}, Protected, "folder of settings", link(".github", "elsewhere"))
}

func TestSymlinks(t *testing.T) {
	for target, want := range map[string]string{
		"b.go": "", "../README.md": "", "./../a/b": "", "..": "", "..data": "",
		"/etc/hosts": "is outside", "../..": "is outside", "../../x": "is outside", "x/../../../y": "is outside",
		"../.git/hooks": "git's own files", "up/../x": "through another link",
	} {
		wantDetail(t, Rules{}, Symlink, want, link("a/link", target))
	}
	wantDetail(t, Rules{}, Symlink, "", change.File{Path: "a", Before: link("a", "/etc").After})
}

func TestDependencies(t *testing.T) {
	var many strings.Builder
	for i := range 12 {
		fmt.Fprintf(&many, "p%02d\n", i)
	}
	for _, test := range []struct{ path, before, after, want string }{
		{"package.json", `{"dependencies":{"a":"1","b":"1"}}`, `{"dependencies":{"a":"2"},"devDependencies":{"c":"1"}}`, "package.json adds c; changes a; removes b."},
		{"package.json", `{"version":"1","dependencies":{"a":"1"}}`, "\ufeff" + `{"scripts":{"dependencies":"x"},"dependencies": {"a": "1"}}`, ""},
		{"package.json", `{}`, `{"pnpm":{"overrides":{"a":"npm:b"}}}`, "adds a."},
		{"package.json", `{"source":"a.js"}`, `{"source":"b.js"}`, ""},
		{"package.json", `{}`, `{`, "may change the project's dependencies"},
		{"go.mod", "go 1.22\nrequire a v1.0.0 // indirect\n", "go 1.24\r\nrequire (\r\n\ta v1.0.0\r\n)\r\n", ""},
		{"go.mod", "require a v1.0.0\n", "require (\n a v1.0.0\n b v1.0.0\n)\nreplace a => ../a\n", "adds b; changes a."},
		{"Cargo.toml", "[dependencies]\na = '1'", "[dependencies]\na = {git = 'x'}\n[target.'cfg(unix)'.dev-dependencies]\nb = '1'\n[patch.crates-io]\nc = {path = 'c'}", "adds b, c; changes a."},
		{"Cargo.toml", "[package]\nversion = '1.0.0'", "[package]\nversion = '1.0.1'", ""},
		{"Cargo.toml", "", strings.Repeat("a.", 9000) + "a = 1", "may change"},
		{"pyproject.toml", "project.dependencies = ['a>=1']", "project.dependencies = ['A >= 1', 'b[x]']\ndependency-groups.dev = ['c']\ntool.poetry.group.x.dependencies.d = '1'", "adds b, c, d."},
		{"pyproject.toml", "", "[[tool.uv.index]]\nurl = 'https://example.com'", "adds index."},
		{"pyproject.toml", "", "[tool.coverage.run]\nsource = ['src']", ""},
		{"requirements/dev.txt", "a==1\n", "# why\na==1 # pinned\n\n", ""},
		{"requirements-dev.txt", "a==1\n", "a==2 \\\n  --hash=sha256:x\n--index-url https://example.com\n", "adds --index-url; changes a."},
		{"requirements.txt", "", many.String(), "p09 and 2 more."},
		{"Gemfile", "a", "b", "may change"},
		{"web/pnpm-lock.yaml", "a", "b", "The lockfile web/pnpm-lock.yaml was changed."},
		{"notes.txt", "a", "b", ""},
	} {
		wantDetail(t, Rules{}, Dependency, test.want, edited(test.path, test.before, test.after))
	}
	wantDetail(t, Rules{}, Dependency, "removes a.", deleted("requirements.txt", "a"))
	wantDetail(t, Rules{}, Dependency, "The submodule lib was added.", change.File{Path: "lib", After: change.Version{Mode: change.Submodule}})
}

func FuzzExamine(f *testing.F) {
	f.Add("require (\n a v1\n)", "a==1\n\x1b[2J")
	f.Add(`{"dependencies":{"a":["b"]}}`, "[dependencies]\na = '1'")
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, path := range []string{"go.mod", "package.json", "pyproject.toml", "requirements.txt"} {
			for _, objection := range Examine(change.Set{Files: []change.File{edited(path, before, after), link("a", after)}}, false, Rules{}, nil) {
				if strings.ContainsAny(objection.Detail, "\n\x1b") {
					t.Errorf("%q is not one plain line", objection.Detail)
				}
			}
			if before == after {
				wantDetail(t, Rules{}, Secret, "", edited(path, before, after))
			}
		}
	})
}
