package check

import (
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

var pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "requirements", "pytest.ini", "tox.ini"}

// pyproject is what detection needs of pyproject.toml. Of most tables, it needs only the keys.
type pyproject struct {
	BuildSystem *struct{} `toml:"build-system"`
	Project     *struct {
		Extras map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string]toml.Primitive `toml:"dependency-groups"`
	Tool   struct {
		Poetry, Ruff, Black, Pytest, Mypy map[string]toml.Primitive
		UV                                *struct {
			Workspace struct{ Members, Exclude []string }
		}
	}
}

// python is a folder with a Python project.
type python struct {
	folder
	pyproject
	// tools are the packages that the check's steps run.
	tools []string
}

func readPython(in folder) *python {
	p := &python{folder: in}
	in.decode("pyproject.toml", toml.Unmarshal, &p.pyproject)
	return p
}

func detectPython(in folder) stack {
	manifest := in.first(pythonManifests...)
	if manifest == "" || manifest == "requirements" && len(requirementFiles(in)) == 0 {
		return stack{}
	}
	s := stack{Plan: Plan{Source: manifest}}
	p := readPython(in)
	p.addLinters(&s)
	p.addTests(&s)
	p.addSetup(&s)
	return s
}

func (p *python) addLinters(s *stack) {
	run := func(tool, arguments string) {
		s.add(p.folder, tool, strings.TrimSpace(tool+" "+arguments), true)
		p.tools = append(p.tools, tool)
	}
	if p.Tool.Ruff != nil || p.has("ruff.toml", ".ruff.toml") {
		run("ruff", "check .")
	}
	if p.Tool.Black != nil {
		run("black", "--check .")
	}
	ini := p.read("mypy.ini") + p.read(".mypy.ini") + iniSection(p.read("setup.cfg"), "mypy")
	if p.Tool.Mypy == nil && ini == "" {
		return
	}
	namesTargets := slices.ContainsFunc([]string{"files", "packages", "modules"}, func(key string) bool {
		_, set := p.Tool.Mypy[key]
		return set || strings.Contains(ini, "\n"+key)
	})
	if namesTargets {
		run("mypy", "")
	} else {
		run("mypy", p.first("src", "."))
	}
}

// iniSection is the section of an INI file with its heading, or "".
func iniSection(file, name string) string {
	_, rest, found := strings.Cut("\n"+file, "\n["+name+"]")
	if !found {
		return ""
	}
	body, _, _ := strings.Cut(rest, "\n[")
	return "[" + name + "]" + body
}

func (p *python) addTests(s *stack) {
	settings := p.read("pytest.ini") + iniSection(p.read("setup.cfg"), "tool:pytest") + iniSection(p.read("tox.ini"), "pytest")
	usesPytest := p.Tool.Pytest != nil || settings != "" || p.has("pytest.ini", "conftest.py", "tests/conftest.py") || p.names("pytest")
	sample := p.find(isPythonTest)
	// With nothing to collect, pytest fails.
	collects := settings + p.read("pyproject.toml")
	if sample == "" && (!usesPytest || !strings.Contains(collects, "python_files") && !strings.Contains(collects, "--doctest")) {
		return
	}
	switch dir := path.Dir(sample); {
	case !usesPytest && p.has("manage.py"):
		s.addTest(p.folder, "django test", "python3 manage.py test --noinput")
	case usesPytest || !p.mentions(sample, "unittest") && !p.mentions(sample, "TestCase"):
		// Unlike the pytest command, this finds a project that is not installed.
		script := "python3 -m pytest"
		if path.Base(sample) == "tests.py" && !strings.Contains(collects, "python_files") {
			script += " " + quote("./"+sample)
		}
		s.addTest(p.folder, "pytest", script)
		p.tools = append(p.tools, "pytest")
	default:
		s.addTest(p.folder, "unittest", "python3 -m unittest discover"+p.discovery(dir, path.Base(sample)))
	}
}

func isPythonTest(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "test_") && strings.HasSuffix(name, ".py") || strings.HasSuffix(name, "_test.py") || name == "tests.py"
}

// discovery is the arguments with which unittest finds a test file. It enters only packages.
func (p *python) discovery(dir, name string) (arguments string) {
	for dir != "." && p.has(path.Join(dir, "__init__.py")) {
		dir = path.Dir(dir)
	}
	if dir != "." {
		arguments = " -s " + quote("./"+dir)
	}
	if !strings.HasPrefix(name, "test") {
		arguments += " -p '*_test.py'"
	}
	return arguments
}
