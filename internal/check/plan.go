// Package check finds and runs a project's own validation.
//
// A [Plan] is policy, so [Detect] reads it from the user's checkout, which no agent can change.
// The plan is then applied to a tree, which an agent has written: [Plan.Prepare] installs the
// tree's dependencies and [Plan.Run] checks it, both inside the sandbox. Only exit codes decide
// whether a step passed. Its output serves to explain a failure, and is never trusted further.
package check

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Plan is how a project is set up and checked. It survives being stored as JSON.
type Plan struct {
	// Source says where the steps come from: ".nightshift/check" or "detected from go.mod".
	Source string `json:"source,omitempty"`
	// Project is the project's folder, from the repository's root. It is "" for the root.
	Project string `json:"project,omitempty"`
	// Steps is empty if the project has no check.
	Steps []Step `json:"steps,omitempty"`
	Setup []Step `json:"setup,omitempty"`
	// Keep holds gitignore patterns for what set-up and builds leave that should outlast a job.
	// One with a slash inside starts at the project's folder, and any other matches at any depth.
	Keep []string `json:"keep,omitempty"`
	// Env holds NAME=value entries for everything that runs in the tree.
	Env []string `json:"env,omitempty"`
	// Bin lists the folders that come first in PATH, from the repository's root.
	Bin []string `json:"bin,omitempty"`
	// Inputs are the files that set-up depends on, as [path.Match] patterns from the root.
	Inputs []string `json:"inputs,omitempty"`
}

// Step is one command of a check or a set-up.
type Step struct {
	Name string `json:"name"`
	// Script is for /bin/sh, unless there is an Interpreter.
	Script string `json:"script"`
	// Quick steps are all but builds and the like.
	Quick bool `json:"quick,omitempty"`
	// Dir is where it runs, from the repository's root.
	Dir string `json:"dir,omitempty"`
	// Interpreter, if set, is the command that runs Script as a file in Dir's .nightshift folder.
	Interpreter []string `json:"interpreter,omitempty"`
}

// Digest identifies the policy. A pass holds for one tree and one digest.
func (p Plan) Digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", p.Project, spell(p.Steps), spell(p.Setup), p.Env, p.Bin))
	return hex.EncodeToString(sum[:])
}

// spell writes out all that decides what the steps do.
func spell(steps []Step) string {
	var out strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&out, "%q %q %q\n", step.Dir, step.Interpreter, step.Script)
	}
	return out.String()
}

// Describe gives the check's commands as they would be typed in the project's folder, or "" if
// there is no check. It has no final newline.
func (p Plan) Describe() string {
	var lines []string
	for _, step := range p.Steps {
		if step.Dir != p.Project {
			lines = append(lines, "# in "+way(p.Project, step.Dir))
		}
		lines = append(lines, strings.TrimSpace(step.Script))
	}
	return strings.Join(lines, "\n")
}

// Environ is what a program needs in its environment to use the tree's own tools: [Plan.Env], and
// this process's PATH behind the folders in [Plan.Bin].
func (p Plan) Environ(treeProjectDir string) []string {
	bin := p.bin(treeProjectDir)
	if len(bin) == 0 {
		return slices.Clone(p.Env)
	}
	// A relative entry would let any folder of the tree supply programs.
	rest := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return append(slices.Clone(p.Env), "PATH="+strings.Join(append(bin, rest...), string(filepath.ListSeparator)))
}

func (p Plan) bin(treeProjectDir string) []string {
	dirs := make([]string, len(p.Bin))
	for i, dir := range p.Bin {
		dirs[i] = filepath.Join(treeProjectDir, way(p.Project, dir))
	}
	return dirs
}

// way leads from a folder to another path. Both start at the repository's root.
func way(from, to string) string {
	relative, _ := filepath.Rel("/"+from, "/"+to) // two rooted paths always have one
	return relative
}
