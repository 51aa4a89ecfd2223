package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"nightshift/internal/app"
	"nightshift/internal/config"
	"nightshift/internal/flow/review"
)

// askProjects takes the paths that were given, or else asks until a blank line.
func (w *wizard) askProjects() (projects []config.Project, err error) {
	paths := w.opts.paths
	if len(paths) == 0 && w.opts.yes {
		paths = []string{w.here()}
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
		question = "Project folder"
		suggestion, _ = filepath.Abs(w.here())
	}
	taken := func(same func(config.Project) bool, what string) error {
		if slices.ContainsFunc(others, same) {
			return app.Invalid("there is already a project with that %s", what)
		}
		return nil
	}
	err = w.ask(w.ctx, question, suggestion, func(path string) (err error) {
		if p = (config.Project{}); path == "" {
			return nil
		} else if p, err = w.project(path, nil, others); err != nil {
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

// question is one setting that has both a flag and a prompt.
type question struct {
	flag, key, prompt, value string
	// accept checks an answer and puts it into the starter.
	accept func(answer string) error
}

func (w *wizard) questions(s *config.Starter) []question {
	return []question{
		{"window", "schedule.windows", "When may reviews start", strings.Join(w.opts.windows, ", "), func(list string) error {
			s.Windows = nil
			for span := range strings.SplitSeq(list, ",") {
				window, err := config.ParseWindow(span)
				if err != nil {
					return app.Invalid("%v", err)
				}
				s.Windows = append(s.Windows, window)
			}
			return nil
		}},
		{"idle-minutes", "schedule.idle_minutes", "Minutes that you must have left the agent idle", fmt.Sprint(w.opts.idleMinutes), func(n string) (err error) {
			if s.IdleMinutes, err = strconv.Atoi(n); err != nil || s.IdleMinutes < 0 {
				return app.Invalid("%q is not a number of minutes", n)
			}
			return nil
		}},
		{"morning", "schedule.morning", "When is the digest due", w.opts.morning, func(at string) (err error) {
			if s.Morning, err = config.ParseTimeOfDay(at); err != nil {
				return app.Invalid("%v", err)
			}
			return nil
		}},
		{"digest-dir", "digest.dir", "Folder for digests", w.opts.digestDir, func(dir string) (err error) {
			s.DigestDir, err = w.absolute(dir)
			return err
		}},
	}
}

func (w *wizard) askSchedule(s *config.Starter) (err error) {
	for _, q := range w.questions(s) {
		if w.opts.given(q.flag) {
			err = q.accept(q.value)
		} else {
			err = w.ask(w.ctx, q.prompt, q.value, q.accept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flaggedSettings are the keys and values that flags name, for a config that is kept.
func (w *wizard) flaggedSettings() (changes [][2]string, err error) {
	var checked config.Starter
	for _, q := range w.questions(&checked) {
		if !w.opts.given(q.flag) {
			continue
		}
		if err := q.accept(q.value); err != nil {
			return nil, err
		}
		if q.flag == "digest-dir" {
			q.value = strings.ReplaceAll(checked.DigestDir, "$", "$$")
		}
		changes = append(changes, [2]string{q.key, q.value})
	}
	for i, name := range w.opts.agents {
		changes = append(changes, [2]string{"agents." + name + ".enabled", "true"})
		if i == 0 {
			changes = append(changes, [2]string{"default_agent", name})
		}
	}
	return changes, nil
}
