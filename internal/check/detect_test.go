package check

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const nodeTests = `{"scripts": {"test": "jest"}}`

func TestDetection(t *testing.T) {
	t.Setenv("PATH", "") // golangci-lint is not installed
	for name, test := range map[string]struct {
		files         files
		project       string
		check, setup  string // setup is a part of the commands, or "" for none
		setupInParent bool
	}{
		"nothing": {files: files{"README.md": "", "requirements/login.md": ""}},
		"npm": {
			files: files{"package-lock.json": "", "package.json": "\ufeff" + `{"scripts": {"//": ["a"], "build": "vite build", "test": "vitest", "lint": "eslint .", "type-check": "tsc"}}`},
			check: "npm run type-check\nnpm run lint\nnpm run build\nnpm run test", setup: "then npm ci",
		},
		"pnpm":         {files: files{"package.json": nodeTests, "pnpm-lock.yaml": ""}, check: "pnpm run test", setup: "pnpm install --frozen-lockfile"},
		"yarn classic": {files: files{"package.json": nodeTests, "yarn.lock": ""}, check: "yarn run test", setup: "yarn install --frozen-lockfile"},
		"yarn berry":   {files: files{"package.json": nodeTests, "yarn.lock": "__metadata:\n"}, check: "yarn run test", setup: "yarn install --immutable"},
		"the field wins": {
			files: files{"package.json": `{"packageManager": "yarn@4.1.0"}`, "package-lock.json": ""}, setup: "yarn install --immutable",
		},
		"bun's own runner": {
			files: files{"package.json": "{}", "bun.lock": "", "src/a.test.ts": `import "bun:test"`}, check: "bun test", setup: "bun install --frozen-lockfile",
		},
		"pnpm monorepo": {
			files:   files{"package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: ['apps/*']", "apps/web/package.json": nodeTests},
			project: "apps/web", check: "pnpm run test", setup: "pnpm install", setupInParent: true,
		},
		"yarn monorepo": {
			files:   files{"package.json": `{"workspaces": {"packages": ["./apps/**"]}}`, "yarn.lock": "", "apps/web/package.json": nodeTests},
			project: "apps/web", check: "yarn run test", setup: "yarn install", setupInParent: true,
		},
		"a member with no scripts": {
			files:   files{"package.json": `{"workspaces": ["web"], "scripts": {"test": "jest"}}`, "web/package.json": "{}"},
			project: "web", check: "# in ..\nnpm run test", setup: "npm ci", setupInParent: true,
		},
		"no member of the monorepo": {
			files:   files{"package.json": `{"workspaces": ["*", "!web"]}`, "yarn.lock": "", "web/package.json": nodeTests},
			project: "web", check: "npm run test", setup: "--no-package-lock",
		},
		"uv": {
			files: files{"uv.lock": "", "src/a.py": "", "tests/test_a.py": "", "pyproject.toml": "[project.optional-dependencies]\ntest = []\ngpu = []\n" +
				"[dependency-groups]\nlint = [{include-group = 'x'}]\n[tool.ruff.lint]\nselect = ['E']\n[tool.black]\n[tool.mypy]\nstrict = true"},
			check: "ruff check .\nblack --check .\nmypy src\npython3 -m pytest", setup: "uv sync --extra test --group lint --frozen",
		},
		"uv workspace": {
			files:   files{"uv.lock": "", "pyproject.toml": "tool.uv.workspace.members = ['*']", "api/pyproject.toml": ""},
			project: "api", setup: "[ -f ../uv.lock ]",
		},
		"poetry": {files: files{"pyproject.toml": "[tool.poetry]", "mypy.ini": "[mypy]\nfiles = a"}, check: "mypy", setup: "poetry install"},
		"pip": {
			files: files{"requirements.txt": "", "requirements-dev.txt": "pytest==8", "tests/test_a.py": "import unittest"},
			check: "python3 -m pytest", setup: ".venv/bin/python3 -m pip install --quiet -r requirements.txt -r requirements-dev.txt",
		},
		"pip with setup.py":    {files: files{"setup.py": "setup(extras_require={'test': []})"}, setup: "-e '.[test]'"},
		"pytest with no tests": {files: files{"pytest.ini": "", ".venv/test_a.py": ""}},
		"unittest":             {files: files{"setup.cfg": "", "tests/test_a.py": "import unittest"}, check: "python3 -m unittest discover -s ./tests"},
		"unittest in a package": {
			files: files{"setup.cfg": "", "a/__init__.py": "", "a/a_test.py": "import unittest"}, check: "python3 -m unittest discover -p '*_test.py'",
		},
		"django":       {files: files{"requirements.txt": "", "manage.py": "", "a/tests.py": ""}, check: "python3 manage.py test --noinput", setup: "pip install"},
		"go":           {files: files{"go.mod": "", ".golangci.yml": "", "Makefile": "test:"}, check: "go vet ./...\ngo test ./..."},
		"in a module":  {files: files{"go.mod": "", "a/b/c.go": ""}, project: "a", check: "go vet ./...\ngo test ./..."},
		"beside Go":    {files: files{"go.mod": "", "docs/a.md": ""}, project: "docs"},
		"rust":         {files: files{"Cargo.toml": "[package]"}, check: "cargo test"},
		"rust, linted": {files: files{"Cargo.toml": "[workspace.lints.clippy]", "rustfmt.toml": ""}, check: "cargo fmt --all --check\ncargo clippy --workspace\ncargo test --workspace"},
		"make":         {files: files{"Makefile": "lint check:\r\n\tx\r\ntest: a \\\r\n b\r\n"}, check: "make check\nmake test"},
		"make, nested": {files: files{"Makefile": "check: lint test # all\ntest:\n"}, check: "make check"},
		"make, none":   {files: files{"Makefile": ".PHONY: test\ntest := a\ncheck: X = 1\nall:\n\ttest: a"}},
		"make fills in": {
			files: files{"Makefile": "test:", "package.json": `{"scripts": {"lint": "eslint"}}`}, check: "npm run lint\nmake test", setup: "npm ci",
		},
		"two stacks":  {files: files{"package.json": nodeTests, "Cargo.toml": ""}, check: "npm run test\ncargo test", setup: "npm ci"},
		"own check":   {files: files{"package.json": nodeTests, ownFile: "\ufeffmake ci\r\n"}, check: "make ci", setup: "npm ci"},
		"empty check": {files: files{"go.mod": "", ownFile: "#!/bin/sh\n# later\n\n"}},
		"root's check": {
			files: files{ownFile: "make ci", "package.json": "{}", "api/go.mod": ""}, project: "api", check: "# in ..\nmake ci", setup: "npm ci", setupInParent: true,
		},
		"own set-up": {files: files{"package.json": "{", ownFile: "x", ".nightshift/nightshift.toml": "check.setup = 'make deps'"}, check: "x", setup: "make deps"},
		"no set-up":  {files: files{"package.json": "{}", ".nightshift/nightshift.toml": "check.setup = []"}},
	} {
		t.Run(name, func(t *testing.T) {
			plan := test.files.plan(t, test.project)
			wantEqual(t, plan.Describe(), test.check)
			if wantEqual(t, len(plan.Setup), min(len(test.setup), 1)); len(plan.Setup) > 0 {
				wantParts(t, plan.Setup[0].Script, test.setup)
				wantEqual(t, plan.Setup[0].Dir != test.project, test.setupInParent)
			}
		})
	}
}

func TestGolangciLintRunsWhenConfiguredAndInstalled(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "golangci-lint"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	wantEqual(t, len(files{"go.mod": ""}.plan(t, "").Steps), 2)
	wantParts(t, files{"go.mod": "", ".golangci.yml": ""}.plan(t, "").Describe(), "golangci-lint run")
}

func TestScriptsThatAreNoCheck(t *testing.T) {
	for script, usable := range map[string]bool{
		`echo "Error: no test specified" && exit 1`: false,
		"echo 'none; yet'":                          false, "exit 0": false, "": false,
		"jest --watch": false, "jest --watchAll": false, "mocha -w test": false, "vitest watch": false, "nodemon x": false,
		"npm run lint && npm run dev": false, `concurrently "npm:dev"`: false,
		"jest --watchAll=false": true, "ng test --watch false": true, "jest -w 2": true, "npm run lint -w api": true,
		"echo start && jest": true, "vitest": true, "npm test": true, "jest --watchman": true,
	} {
		encoded, _ := json.Marshal(script)
		pkg := packageJSON{Scripts: map[string]json.RawMessage{"test": encoded, "dev": []byte(`"tsc -w"`), "test:ci": []byte(`"jest"`)}}
		if got := pkg.usable("test", "test:ci"); (got == "test") != usable || got == "" {
			t.Errorf("with %q, the script is %q", script, got)
		}
	}
}

func TestBrokenFilesAreNamed(t *testing.T) {
	for want, broken := range map[string]files{
		"package.json: unexpected end":     {"package.json": "{"},
		"pyproject.toml: toml: line 1":     {"pyproject.toml": "a b"},
		"check: it is not a file":          {ownFile + "/a": ""},
		"check: it is not text":            {ownFile: "\x7fELF\x00"},
		"check:2:6: reached EOF without c": {ownFile: "true\necho 'a"},
	} {
		_, err := broken.detect(t, "")
		wantParts(t, fmt.Sprint(err), want)
	}
}

func TestPlan(t *testing.T) {
	project := files{"package.json": `{"workspaces": ["web"]}`, "web/package.json": nodeTests, "web/go.mod": "", ".nightshift/nightshift.toml": "check.keep = ['out/']"}
	plan := project.plan(t, "web")
	wantEqual(t, plan.Source, "detected from package.json, go.mod")
	wantEqual(t, plan.Keep, []string{"node_modules/", "out/"})
	t.Setenv("PATH", "/bin::.")
	wantEqual(t, plan.Environ("/tree/web"), []string{"PATH=/tree/web/node_modules/.bin:/tree/node_modules/.bin:/bin"})

	var stored Plan
	encoded, _ := json.Marshal(project.plan(t, "web"))
	if err := json.Unmarshal(encoded, &stored); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, stored, plan)
	wantEqual(t, stored.Digest(), plan.Digest())
	if stored.Steps[0].Script += " "; stored.Digest() == plan.Digest() {
		t.Error("the digest ignores a step's script")
	}
}

func TestIsProject(t *testing.T) {
	for name, want := range map[string]bool{ownFile: true, "go.mod": true, "setup.py": true, "Makefile": true, "a.go": false, ".nightshift/nightshift.db": false} {
		if got := IsProject(files{name: ""}.write(t)); got != want {
			t.Errorf("with %s: %v", name, got)
		}
	}
}
