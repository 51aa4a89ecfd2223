package python

import (
	_ "embed"
	"path/filepath"

	"nightshift/internal/proof/lang"
)

//go:embed driver.py
var driver string

// The interpreter is the virtual environment's, or else the one that pytest on PATH
// was installed for.
const script = `python=python3
if [ -x .venv/bin/python ]; then
	python=.venv/bin/python
elif launcher=$(command -v pytest) && read -r first <"$launcher"; then
	case $first in '#!'*python*) python=${first#??} ;; esac
fi
exec $python "$@"`

// Plan makes one batch for each Python project.
func (Language) Plan(site lang.Site, files []lang.Selection) []lang.Batch {
	var batches []lang.Batch
	for dir, files := range lang.Group(files, func(file lang.Selection) (string, bool) {
		if dir, ok := site.Nearest(file, "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"); ok {
			return dir, true
		}
		return site.Project, true
	}) {
		args := []string{filepath.Join(site.Scratch, "driver.py")}
		for _, file := range files {
			args = append(args, lang.Relative(dir, file.Path))
		}
		batches = append(batches, lang.Batch{
			Paths: lang.Paths(files), Dir: dir, Script: script,
			Args: append(append(args, "--"), lang.Names(files)...),
			// Bytecode is trusted by its source's size and second, which a mutant may share.
			Env:     []string{"PYTHONDONTWRITEBYTECODE=1", "PYTHONPYCACHEPREFIX="},
			Helpers: map[string]string{"driver.py": driver}, Separator: "::", Read: lang.ReadEvents,
		})
	}
	return batches
}
