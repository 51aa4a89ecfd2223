package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"nightshift/internal/config"
)

// stack is what one language's files say about a folder. Its Source is the manifest's name, and
// is empty if the folder does not use the language.
type stack struct {
	Plan
	hasTests bool
}

// add appends a step that runs in the given folder.
func (s *stack) add(in folder, name, script string, quick bool) {
	s.Steps = append(s.Steps, Step{Name: name, Script: script, Quick: quick, Dir: in.path})
}

func (s *stack) addTest(in folder, name, script string) {
	s.add(in, name, script, true)
	s.hasTests = true
}

// IsProject reports whether dir has a .nightshift folder or a manifest that [Detect] knows.
func IsProject(dir string) bool {
	here := folder{checkout: &checkout{root: dir}}
	// nightshift's own home is called .nightshift too.
	isOurs := here.has(ownFolder) && !here.has(ownFolder+"/config.yaml", ownFolder+"/nightshift.db")
	return isOurs || here.has(slices.Concat([]string{"package.json", "go.mod", "go.work", "Cargo.toml"}, pythonManifests, makefiles)...)
}

// Detect reads the plan from the user's checkout. It runs nothing.
func Detect(projectDir, repoRoot string, repo config.Repo) (Plan, error) {
	inRepo, err := config.ProjectFolder(projectDir, repoRoot)
	if err != nil {
		return Plan{}, err
	}
	project := folder{&checkout{root: repoRoot}, inRepo}
	own, hasOwn, err := findOwn(project)
	if err != nil {
		return Plan{}, err
	}

	plan := detectStacks(project)
	if hasOwn && own.Dir != project.path { // the root's check needs the root's dependencies too
		plan.merge(detectStacks(project.at(own.Dir)))
	}
	if hasOwn {
		plan.Source, plan.Steps = ownFile, nil
		if own.Script != "" {
			plan.Steps = []Step{own}
		}
	}
	if repo.Check.Setup != nil {
		plan.replaceSetup(project.at(repo.Folder), repo.Check.Setup)
	}
	plan.Keep = union(plan.Keep, repo.Check.Keep)

	// A broken manifest matters only if something had to be learned from it.
	if err := project.err; err != nil && (!hasOwn || repo.Check.Setup == nil) {
		return Plan{}, fmt.Errorf("%w; mend that file, or write %s and set check.setup in %s", err, ownFile, config.RepoFile)
	}
	return plan, nil
}

// detectStacks joins the plans of all languages in a folder.
func detectStacks(in folder) Plan {
	stacks := []stack{detectNode(in), detectPython(in), detectGo(in), detectRust(in)}
	// Beside a language's own tests, a Makefile tends to repeat them, or to need Docker.
	if !slices.ContainsFunc(stacks, func(s stack) bool { return s.hasTests }) {
		stacks = append(stacks, detectMake(in))
	}
	plan := Plan{Project: in.path}
	var sources []string
	for _, s := range stacks {
		plan.merge(s.Plan)
		if len(s.Steps) > 0 {
			sources = append(sources, s.Source)
		}
	}
	if len(sources) > 0 {
		plan.Source = "detected from " + strings.Join(sources, ", ")
	}
	return plan
}

func (p *Plan) merge(other Plan) {
	p.Steps = append(p.Steps, other.Steps...)
	for _, step := range other.Setup {
		if !slices.ContainsFunc(p.Setup, func(s Step) bool { return s.Dir == step.Dir && s.Script == step.Script }) {
			p.Setup = append(p.Setup, step)
		}
	}
	p.Keep, p.Env = union(p.Keep, other.Keep), union(p.Env, other.Env)
	p.Bin, p.Inputs = union(p.Bin, other.Bin), union(p.Inputs, other.Inputs)
}

// replaceSetup puts the user's commands in place of the detected ones. There is no telling what
// they read, so any common manifest counts, and so does each file that they name.
func (p *Plan) replaceSetup(in folder, commands []string) {
	p.Setup = nil
	inputs := slices.Concat(makefiles, []string{"*.lock", "*-lock.*", "Gemfile", "composer.json", "go.mod", "go.sum", "Cargo.toml", "pom.xml", "*.gradle*", "mix.exs"})
	for _, command := range commands {
		name, _, _ := strings.Cut(command, "\n")
		p.Setup = append(p.Setup, Step{Name: name, Script: command, Dir: in.path})
		for word := range strings.FieldsSeq(command) {
			if word = strings.Trim(word, `"';`); in.hasFile(word) {
				inputs = append(inputs, path.Clean(word))
			}
		}
	}
	p.Inputs = union(p.Inputs, in.patterns(inputs...))
}

// union is the items of both lists, each once, in order.
func union(first, second []string) []string {
	for _, item := range second {
		if !slices.Contains(first, item) {
			first = append(first, item)
		}
	}
	return first
}
