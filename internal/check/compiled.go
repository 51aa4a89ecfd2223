package check

import (
	"os/exec"
	"strings"

	"github.com/BurntSushi/toml"
)

// Go and Cargo fetch what they need as they build, so neither has a set-up.

func detectGo(in folder) stack {
	s := stack{Plan: Plan{Source: in.first("go.work", "go.mod")}}
	packages := "./..."
	switch s.Source {
	case "go.work":
		// ./... stops at the edge of a module. A workspace may also list modules outside the folder.
		packages = `$(go list -m -f '{{.Path}}/...')`
	case "":
		if !isInGoModule(in) {
			return stack{}
		}
		s.Source = "go.mod"
	}
	s.add(in, "go vet", "go vet "+packages, true)
	if in.has(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json") && (in.has("go.mod") || s.Source == "go.mod") {
		if _, err := exec.LookPath("golangci-lint"); err == nil {
			s.add(in, "golangci-lint", "golangci-lint run --allow-parallel-runners", true)
		}
	}
	s.addTest(in, "go test", "go test "+packages)
	return s
}

// isInGoModule reports whether the folder holds packages of a module that starts above it.
func isInGoModule(in folder) bool {
	for above := range in.upwards() {
		if above.has("go.mod") {
			return in.find(func(file string) bool { return strings.HasSuffix(file, ".go") }) != ""
		}
	}
	return false
}

type cargoManifest struct {
	Lints     cargoLints
	Workspace *struct {
		DefaultMembers []string `toml:"default-members"`
		Lints          cargoLints
	}
}

type cargoLints struct{ Clippy map[string]toml.Primitive }

func detectRust(in folder) stack {
	if !in.has("Cargo.toml") {
		return stack{}
	}
	var scope string
	builds := "/target/"
	var usesFmt, usesClippy bool
	// A member takes its settings from the workspace above it.
	for above := range in.upwards() {
		var manifest cargoManifest
		above.decode("Cargo.toml", toml.Unmarshal, &manifest)
		workspace := manifest.Workspace
		usesFmt = usesFmt || above.has("rustfmt.toml", ".rustfmt.toml")
		usesClippy = usesClippy || above.has("clippy.toml", ".clippy.toml") || manifest.Lints.Clippy != nil || workspace != nil && workspace.Lints.Clippy != nil
		switch {
		case workspace == nil:
		case above != in:
			builds = "target/"
		case workspace.DefaultMembers == nil:
			scope = " --workspace"
		}
	}
	s := stack{Plan: Plan{Source: "Cargo.toml", Keep: []string{builds}}}
	if usesFmt {
		s.add(in, "cargo fmt", "cargo fmt"+strings.Replace(scope, "workspace", "all", 1)+" --check", true)
	}
	if usesClippy {
		s.add(in, "cargo clippy", "cargo clippy"+scope, true)
	}
	s.addTest(in, "cargo test", "cargo test"+scope)
	return s
}
