package check

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// forDevelopers lists the names under which projects keep what their checks need: as extras, as
// dependency groups, and in the names of requirements files.
var forDevelopers = []string{"dev", "test", "tests", "testing", "lint", "typing"}

// addSetup installs the project, and the tools of its check, into .venv.
func (p *python) addSetup(s *stack) {
	top := p.uvWorkspace()
	inTop := func(file string) string { return quote(way(p.path, path.Join(top.path, file))) }
	// A tool that is configured but not listed, as with pre-commit, is added outside the lockfile.
	missing := func(install string) (commands []string) {
		for _, tool := range p.tools {
			commands = append(commands, "[ -x "+inTop(".venv/bin/"+tool)+" ] || "+install+" "+tool)
		}
		return commands
	}
	// By its path, since the shell remembers the python3 that it found before there was a .venv.
	const pip = ".venv/bin/python3 -m pip install --quiet"
	var name string
	var commands []string
	switch {
	case top.has("uv.lock") || top != p.folder:
		name = "uv sync"
		sync := "uv sync" + flags("--extra", p.extras()) + flags("--group", p.groups())
		lock := inTop("uv.lock")
		commands = append([]string{ifLocked(sync+" --frozen", sync+" && rm "+lock, lock)}, missing("uv pip install")...)
	case p.has("poetry.lock") || p.Tool.Poetry != nil:
		name = "poetry install"
		install := "poetry install --no-interaction" + flags("--extras", p.extras())
		commands = append([]string{"rm -rf .venv", ifLocked(install, install+" && rm poetry.lock", "poetry.lock")}, missing(pip)...)
		s.Env = []string{"POETRY_VIRTUALENVS_CREATE=true", "POETRY_VIRTUALENVS_IN_PROJECT=true"}
	default:
		name = "pip install"
		if commands = append(p.pipInstalls(pip), missing(pip)...); len(commands) == 0 {
			return
		}
		commands = append([]string{"rm -rf .venv", "python3 -m venv .venv"}, commands...)
	}
	commands = append(commands, "echo '*' >"+inTop(".venv/.gitignore"))

	s.Setup = []Step{{Name: name, Script: strings.Join(commands, "\n"), Dir: p.path}}
	s.Bin = []string{path.Join(top.path, ".venv/bin")}
	s.Keep = []string{".venv/", "*.egg-info/", ".mypy_cache/"}
	s.Inputs = union(
		p.patterns("pyproject.toml", "setup.py", "setup.cfg", "poetry.lock", "poetry.toml", "*requirements*.txt", "constraints*.txt", "requirements/*", ".python-version"),
		top.patterns("pyproject.toml", "uv.lock", "uv.toml", ".python-version"),
	)
}

// uvWorkspace is the root of the uv workspace that lists the project, or else its own folder.
func (p *python) uvWorkspace() folder {
	for above := range p.upwards() {
		if uv := readPython(above).Tool.UV; uv != nil && above.lists(uv.Workspace.Members, p.folder) && !above.lists(uv.Workspace.Exclude, p.folder) {
			return above
		}
	}
	return p.folder
}

// pipInstalls lists the commands that install what the project declares.
func (p *python) pipInstalls(pip string) []string {
	var commands []string
	files := requirementFiles(p.folder)
	if len(files) > 0 {
		commands = append(commands, pip+flags("-r", files))
	}
	// An application with requirements files may use [project] for its name alone, and not build.
	if p.BuildSystem != nil || p.has("setup.py") || p.Project != nil && len(files) == 0 {
		target := "."
		if extras := p.extras(); len(extras) > 0 {
			target += "[" + strings.Join(extras, ",") + "]"
		}
		commands = append(commands, pip+" -e "+quote(target))
	}
	if groups := p.groups(); len(groups) > 0 {
		commands = append(commands, pip+" 'pip>=25.1'", pip+flags("--group", groups))
	}
	return commands
}

func requirementFiles(in folder) []string {
	files := []string{"requirements.txt"}
	for _, name := range forDevelopers {
		files = append(files, "requirements-"+name+".txt", "requirements_"+name+".txt", name+"-requirements.txt", "requirements/"+name+".txt")
	}
	files = append(files, "requirements/base.txt", "tests/requirements.txt")
	return slices.DeleteFunc(files, func(file string) bool { return !in.has(file) })
}

// extras lists the developers' extras. Those in setup.py are code, and can only be guessed at, but
// pip passes over one that does not exist.
func (p *python) extras() []string {
	if p.Project != nil && p.Project.Extras != nil {
		return developers(p.Project.Extras)
	}
	if p.has("uv.lock") || p.Tool.Poetry != nil {
		return nil
	}
	_, script, _ := strings.Cut(p.read("setup.py"), "extras_require")
	section := iniSection(p.read("setup.cfg"), "options.extras_require")
	return slices.DeleteFunc(slices.Clone(forDevelopers), func(name string) bool {
		return !strings.Contains(section, "\n"+name) && !strings.Contains(script, `"`+name+`"`) && !strings.Contains(script, "'"+name+"'")
	})
}

func (p *python) groups() []string { return developers(p.Groups) }

func developers[T any](sets map[string]T) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(sets)), func(name string) bool { return !slices.Contains(forDevelopers, name) })
}

// names reports whether a package is among those that the project asks for.
func (p *python) names(pkg string) bool {
	return slices.ContainsFunc(append(requirementFiles(p.folder), "pyproject.toml", "setup.py", "setup.cfg", "tox.ini"), func(file string) bool {
		return slices.ContainsFunc(strings.FieldsFunc(p.read(file), func(r rune) bool { return strings.ContainsRune(" \t\n\"'=<>~[],;-", r) }),
			func(word string) bool { return word == pkg })
	})
}

// flags gives the flag once for each value, with a space in front.
func flags(flag string, values []string) string {
	var out strings.Builder
	for _, value := range values {
		out.WriteString(" " + flag + " " + quote(value))
	}
	return out.String()
}
