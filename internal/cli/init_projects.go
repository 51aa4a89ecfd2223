package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/app"
	"nightshift/internal/config"
	"nightshift/internal/flow/review"
	"nightshift/internal/git"
)

// askProjects takes the paths that were given, or else asks until a blank line.
func (w *wizard) askProjects() (projects []config.Project, err error) {
	paths := w.opts.paths
	if len(paths) == 0 && w.opts.yes {
		if paths, err = w.onlyHere(); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		p, err := w.project(path, w.opts.tasks, projects)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(projects, func(known config.Project) bool { return known.Path == p.Path }) {
			projects = append(projects, p)
		}
	}
	for len(paths) == 0 {
		p, err := w.askProject(projects)
		if err != nil || p.Path == "" {
			return projects, err
		}
		projects = append(projects, p)
	}
	return projects, nil
}

func (w *wizard) askProject(others []config.Project) (p config.Project, err error) {
	question, suggestion := "Another project's folder (blank to go on)", ""
	if len(others) == 0 {
		question, suggestion = "Project folder", w.here()
	}
	taken := func(same func(config.Project) bool, what string) error {
		if slices.ContainsFunc(others, same) {
			return app.Invalid("there is already a project with that %s", what)
		}
		return nil
	}
	err = w.ask(w.ctx, question, suggestion, func(path string) (err error) {
		p = config.Project{}
		switch {
		case path == "" && len(others) == 0:
			return app.Invalid("give at least one project")
		case path == "":
			return nil
		}
		if p, err = w.project(path, nil, others); err != nil {
			return err
		}
		return taken(func(other config.Project) bool { return other.Path == p.Path }, "folder")
	})
	if err != nil || p.Path == "" {
		return p, err
	}
	err = w.ask(w.ctx, "  Its name", p.Name, func(name string) error {
		p.Name = name
		return taken(func(other config.Project) bool { return strings.EqualFold(other.Name, name) }, "name")
	})
	if err != nil {
		return p, err
	}
	if p.Tasks = w.opts.tasks; len(p.Tasks) > 0 {
		return p, w.checkTasks(p.Tasks)
	}
	err = w.ask(w.ctx, "  Its tasks", strings.Join(review.BuiltinTasks(), ", "), func(list string) error {
		p.Tasks = strings.Fields(strings.ReplaceAll(list, ",", " "))
		return w.checkTasks(p.Tasks)
	})
	return p, err
}

// project checks a folder, and gives it its known name or one that no other has.
func (w *wizard) project(path string, tasks []string, others []config.Project) (config.Project, error) {
	path, err := w.absolute(path)
	if err != nil {
		return config.Project{}, err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return config.Project{}, app.Invalid("%s is not a folder", path)
	}
	p := config.Project{Name: filepath.Base(path), Path: path, Tasks: tasks}
	if i := slices.IndexFunc(others, func(other config.Project) bool { return other.Path == path }); i >= 0 {
		p.Name = others[i].Name
		return p, w.checkTasks(tasks)
	}
	for n := 2; slices.ContainsFunc(others, func(other config.Project) bool { return strings.EqualFold(other.Name, p.Name) }); n++ {
		p.Name = fmt.Sprintf("%s-%d", filepath.Base(path), n)
	}
	return p, w.checkTasks(tasks)
}

// absolute also expands a ~ that no shell has seen.
func (w *wizard) absolute(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return config.Expand(strings.ReplaceAll(path, "$", "$$"), w.Environ)
	}
	return filepath.Abs(path)
}

// here is the project that the person is in, or "" in their home or a folder above it.
func (w *wizard) here() string {
	root, _ := git.Root(w.ctx, ".") // any folder can be a project
	dir, _ := filepath.Abs(cmp.Or(root, "."))
	if home, err := filepath.Rel(dir, w.env["HOME"]); err == nil && filepath.IsLocal(home) {
		return ""
	}
	return dir
}

func (w *wizard) onlyHere() (paths []string, err error) {
	here := w.here()
	if here == "" {
		return nil, app.Invalid("this folder holds all of your home; give the PATH of a project")
	}
	return []string{here}, nil
}

func (w *wizard) checkTasks(tasks []string) error {
	for _, task := range tasks {
		if _, err := review.Prompts(filepath.Join(w.home, "prompts")).Task(task); err != nil {
			return app.Invalid("%v", err)
		}
	}
	return nil
}
