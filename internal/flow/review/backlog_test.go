package review

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/snapshot"
)

func TestClassify(t *testing.T) {
	for want, paths := range map[class][]string{
		source:   {"main.go", "Makefile", "bin/deploy", "src/App.TSX", "odd.zig", "license.go", "history.py", "web/index.html", "contest.go"},
		test:     {"cart_test.go", "test_cart.py", "a.spec.ts", "src/test/java/CartTest.java", "Tests/cart.swift"},
		settings: {"config.yaml", "tsconfig.json", "nginx.conf", ".env.example"},
		manifest: {"go.mod", "web/package.json", "Gemfile", "requirements-dev.txt", "requirements/base.txt", "App.csproj", ".nvmrc"},
		pipeline: {".github/workflows/ci.yml", "Dockerfile", "Dockerfile.dev", "docker-compose.prod.yml", "CMakeLists.txt"},
		document: {"README", "README.md", "docs/guide.rst", "notes.txt", "tests/README.md"},
		ignored: {
			"vendor/x/x.go", "web/node_modules/a/index.js", "a/testdata/in.go", "go.sum", "yarn.lock", "logo.svg", "CHANGELOG.md",
			"LICENSE", "LICENSE-MIT", "LICENSE.APACHE", "COPYING.LESSER", "tests/cases.json", "tests/want.txt", "bad\xff.go",
		},
	} {
		for _, path := range paths {
			if got := classify(snapshot.File{Path: path, Size: 1}); got != want {
				t.Errorf("%q is of class %d, want %d", path, got, want)
			}
		}
	}
	for _, file := range []snapshot.File{
		{Path: "empty.go"},
		{Path: "a.pb.go", Size: 1, Generated: true},
		{Path: "tool", Size: 1, Binary: true},
		{Path: "cities.json", Size: maxSettingsBytes + 1},
		{Path: "words.txt", Size: maxSettingsBytes + 1},
	} {
		if got := classify(file); got != ignored {
			t.Errorf("%+v is of class %d", file, got)
		}
	}
}

func pendingPaths(files []pendingFile) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

func TestEachTaskGetsItsOwnFiles(t *testing.T) {
	snap := &snapshot.Snapshot{}
	for _, path := range []string{"Dockerfile", "a.go", "a_test.go", "app.yaml", "go.mod", "go.sum", "guide.md"} {
		snap.Files = append(snap.Files, snapshot.File{Path: path, Size: 1})
	}
	for task, want := range map[string][]string{
		"code_review":    {"Dockerfile", "a.go", "a_test.go"},
		"security_audit": {"Dockerfile", "a.go", "app.yaml"},
		"deps_audit":     {"Dockerfile", "go.mod"},
		"docs_drift":     {"a.go", "app.yaml", "go.mod", "guide.md"},
		"slow_sql":       {"Dockerfile", "a.go", "a_test.go", "app.yaml", "go.mod", "guide.md"},
	} {
		if diff := cmp.Diff(want, pendingPaths(slices.Collect(relevant(snap, task, "", nil)))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", task, diff)
		}
	}
	if got := slices.Collect(relevant(snap, "docs_drift", "", []string{"*.md"})); got != nil {
		t.Errorf("with no documents, docs_drift reads %v", pendingPaths(got))
	}
}

func TestExcludedMatchesAsGitignoreDoes(t *testing.T) {
	files := []string{"gen/a.go", "x/gen/a.go", "x/a.pb.go", "general.go"}
	for pattern, want := range map[string][]string{
		"gen": files[:2], "gen/": files[:2], "/gen": files[:1], "./gen": files[:1], "gen/**": files[:1],
		"*.pb.go": files[2:3], "**/*.pb.go": files[2:3], "x/*.go": files[2:3],
	} {
		got := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !excluded(file, []string{pattern}) })
		if !slices.Equal(got, want) {
			t.Errorf("%q excludes %v, want %v", pattern, got, want)
		}
	}
}

func TestBacklogOrder(t *testing.T) {
	now := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	file := func(path string, daysOld int, changed bool) pendingFile {
		f := snapshot.File{Path: path, Size: 1, ModTime: now.AddDate(0, 0, -daysOld)}
		return pendingFile{File: f, class: classify(f), changed: changed}
	}
	b := &backlog{snap: &snapshot.Snapshot{TakenAt: now}, pending: []pendingFile{
		file(".ci/run", 90, false), file("api/a.go", 90, false), file("docs/conf.py", 1, false), file("examples/x.go", 0, true),
		file("edit/e.go", 0, true), file("edit/e_test.go", 0, true),
		file("live/a.go", 400, false), file("live/a_test.go", 2, false), file("live/sub/s.go", 200, false), file("live/z.go", 2, false),
	}}
	b.sort()
	want := []string{
		"edit/e.go", "examples/x.go", "edit/e_test.go",
		"live/a.go", "live/z.go", "api/a.go", "live/sub/s.go", "docs/conf.py", ".ci/run", "live/a_test.go",
	}
	if diff := cmp.Diff(want, pendingPaths(b.pending)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// A listing that ends after the last of the old lines reaches the empty text.
func TestACutFileNeverGoesBackToItsOldBaseline(t *testing.T) {
	b := &backlog{pending: []pendingFile{{File: snapshot.File{Path: "a.go"}, baseline: "old"}}}
	cut := list("old\n", "new\n", 1)
	b.advance(slice{{Path: "a.go", listing: cut}})
	if file := b.pending[0]; !cut.Cut || file.before != "" || file.baseline != "" {
		t.Errorf("after %+v the file is %+v", cut, file)
	}
}
