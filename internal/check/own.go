package check

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

const (
	ownFolder = ".nightshift"
	ownFile   = ownFolder + "/check"
	// plainShell runs a check that names no interpreter.
	plainShell = "/bin/sh"
)

// findOwn reads the user's own check: the project's, or else the one at the repository's root.
// One that holds no command has no Script.
func findOwn(project folder) (step Step, found bool, err error) {
	for _, in := range []folder{project, project.at("")} {
		file := in.file(ownFile)
		if _, err := os.Lstat(file); err != nil && !errors.Is(err, fs.ErrPermission) {
			continue
		}
		script, err := readText(file)
		if err == nil && strings.Contains(script, "\x00") {
			err = errors.New("it is not text")
		}
		if err != nil {
			return Step{}, false, fmt.Errorf("cannot read %s: %w; make it a file that holds a command or a script", file, err)
		}
		step, err = ownStep(script)
		if err != nil {
			return Step{}, false, fmt.Errorf("%s:%w; mend it, or name its interpreter in a #! line", file, err)
		}
		step.Dir = in.path
		return step, true, nil
	}
	return Step{}, false, nil
}

func ownStep(script string) (Step, error) {
	step := Step{Name: ownFile, Quick: true, Interpreter: []string{plainShell}}
	first, _, _ := strings.Cut(strings.TrimLeft(script, " \t\n"), "\n")
	if command, ok := strings.CutPrefix(first, "#!"); ok && strings.TrimSpace(command) != "" {
		step.Interpreter, script = strings.Fields(command), strings.TrimLeft(script, " \t\n")
	}
	parsed, err := parseShell(script)
	switch {
	case err != nil && !hasShebang(script):
		return Step{}, err
	case err != nil || len(parsed.Stmts) > 0:
		step.Script = script
	}
	return step, nil
}

func hasShebang(script string) bool { return strings.HasPrefix(script, "#!") }

// twinFolder matches the name that [place] makes up.
var twinFolder = lazy(`\.nightshift-[A-Z2-7]{8}/`)

// place writes the user's check into a tree, and returns its path from the step's folder.
//
// Scripts find the project from their own path, so the file must lie one level below it. It goes
// into a twin of .nightshift that git ignores, and that links to the other files there.
func place(tree *os.Root, step Step) (file string, err error) {
	script := step.Script
	if !hasShebang(script) {
		script = strict(script)
	}
	twin := ownFolder + "-" + rand.Text()[:8]
	file = path.Join(twin, path.Base(ownFile))
	dir := path.Join(step.Dir, twin)
	if err := tree.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	err = errors.Join(
		tree.WriteFile(path.Join(dir, ".gitignore"), []byte("*\n"), 0o600),
		tree.WriteFile(path.Join(step.Dir, file), []byte(script), 0o700),
	)
	if err != nil {
		return "", errors.Join(err, tree.RemoveAll(dir))
	}
	for _, name := range namesIn(tree, path.Join(step.Dir, ownFolder)) {
		// This fails for the two files above, which is how the user's check wins over the tree's.
		_ = tree.Symlink(path.Join("..", ownFolder, name), path.Join(dir, name))
	}
	return file, nil
}

// namesIn lists a folder of a tree. Anything else at that path has no names.
func namesIn(tree *os.Root, dir string) []string {
	if info, err := tree.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := fs.ReadDir(tree.FS(), dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}
