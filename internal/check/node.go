package check

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
)

type packageJSON struct {
	PackageManager string `json:"packageManager"`
	// Scripts may hold comments, and those may be lists.
	Scripts    map[string]json.RawMessage `json:"scripts"`
	Workspaces workspaces                 `json:"workspaces"`
}

// workspaces is a list of globs, which Yarn and Bun also take as {"packages": [...]}.
type workspaces []string

func (w *workspaces) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*[]string)(w)) == nil {
		return nil
	}
	return json.Unmarshal(data, &struct{ Packages *[]string }{(*[]string)(w)})
}

func readPackage(in folder) packageJSON {
	var pkg packageJSON
	in.decode("package.json", json.Unmarshal, &pkg)
	var pnpm struct{ Packages []string }
	in.decode("pnpm-workspace.yaml", yaml.Unmarshal, &pnpm)
	pkg.Workspaces = append(pkg.Workspaces, pnpm.Packages...)
	return pkg
}

var nodeLockfiles = []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json", "npm-shrinkwrap.json"}

func detectNode(in folder) stack {
	if !in.has("package.json") {
		return stack{}
	}
	pkg := readPackage(in)
	top, topPackage := nodeWorkspace(in, pkg)
	manager := nodeManager(top, cmp.Or(topPackage.PackageManager, pkg.PackageManager))

	s := stack{Plan: Plan{
		Source: "package.json",
		Setup:  []Step{{Name: manager.command + " install", Script: manager.install, Dir: top.path}},
		Keep:   append([]string{"node_modules/"}, manager.keep...),
		Bin:    union([]string{path.Join(in.path, "node_modules/.bin")}, []string{path.Join(top.path, "node_modules/.bin")}),
		Inputs: union(in.patterns("package.json"), top.patterns(nodeInputs(topPackage.Workspaces)...)),
	}}
	s.addScripts(in, pkg, manager.command)
	if len(s.Steps) == 0 && top != in { // many monorepos check all their packages from the root
		s.addScripts(top, topPackage, manager.command)
	}
	return s
}

// nodeWorkspace finds the folder whose install covers the package: the root of a monorepo that
// lists it, or else its own.
func nodeWorkspace(in folder, pkg packageJSON) (folder, packageJSON) {
	if in.has(nodeLockfiles...) {
		return in, pkg
	}
	for above := range in.upwards() {
		if top := readPackage(above); above.lists(top.Workspaces, in) {
			return above, top
		}
	}
	return in, pkg
}

func nodeInputs(members []string) []string {
	inputs := append([]string{"package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc*", ".pnpmfile.cjs", "bunfig.toml", "patches/*"}, nodeLockfiles...)
	for _, member := range members {
		if !strings.HasPrefix(member, "!") {
			// Following ** would mean a walk of the whole tree. A deeper package shows in the lockfile.
			inputs = union(inputs, []string{
				path.Join(strings.ReplaceAll(member, "**", "*"), "package.json"),
				path.Join(strings.ReplaceAll(member, "**", "*/*"), "package.json"),
			})
		}
	}
	return inputs
}

type packageManager struct {
	command, install string
	keep             []string
}

// nodeManager goes by the packageManager field, such as "yarn@4.1.0", and else by the lockfile.
func nodeManager(top folder, declared string) packageManager {
	name, version, _ := strings.Cut(strings.TrimPrefix(declared, "^"), "@")
	if name == "" {
		name = top.first(append(nodeLockfiles, "pnpm-workspace.yaml")...)
	}
	isBerry := !strings.HasPrefix(version, "1.")
	if version == "" {
		isBerry = top.has(".yarnrc.yml") || top.mentions("yarn.lock", "__metadata:")
	}
	switch {
	case strings.HasPrefix(name, "pnpm"):
		return packageManager{"pnpm", ifLocked("pnpm install --frozen-lockfile", "pnpm install --no-lockfile", "pnpm-lock.yaml"), nil}
	case strings.HasPrefix(name, "yarn") && isBerry:
		return packageManager{
			"yarn", ifLocked("yarn install --immutable", ": >yarn.lock && yarn install --no-immutable", "yarn.lock"),
			[]string{".pnp.*", ".yarn/"},
		}
	case strings.HasPrefix(name, "yarn"):
		return packageManager{"yarn", ifLocked("yarn install --frozen-lockfile", "yarn install --no-lockfile", "yarn.lock"), nil}
	case strings.HasPrefix(name, "bun"):
		return packageManager{"bun", ifLocked("bun install --frozen-lockfile", "bun install --no-save", "bun.lock", "bun.lockb"), nil}
	}
	const quiet = " --no-audit --no-fund"
	return packageManager{"npm", ifLocked("npm ci"+quiet, "npm install --no-package-lock"+quiet, "package-lock.json", "npm-shrinkwrap.json"), nil}
}
