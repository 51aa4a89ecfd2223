package proof

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"nightshift/internal/change"
	"nightshift/internal/proof/mutate"
	"nightshift/internal/proof/survey"
)

// state is the content of every changed source file, by path. A nil content is no file.
type state map[string][]byte

// committed is the sources as the change has them.
func committed(sources []*survey.File) state {
	s := state{}
	for _, f := range sources {
		s[f.Path] = nil
		if f.After.Exists() {
			s[f.Path] = append([]byte{}, f.After.Content...)
		}
	}
	return s
}

// reverted is the base's code. New files are there, but empty, and the new lines are
// there as comments, so that a test of files or text rather than behaviour still passes.
func reverted(sources []*survey.File) state {
	s := state{}
	for _, f := range sources {
		s[f.Path] = withEcho(f, f.Language.Revert(string(f.Before.Content), string(f.After.Content)), f.After.Content)
	}
	return s
}

// echoed is the change's code with the old lines as comments, so that a test of their absence fails.
func echoed(sources []*survey.File) state {
	s := committed(sources)
	for _, f := range sources {
		if f.After.Exists() {
			s[f.Path] = withEcho(f, string(f.After.Content), f.Before.Content)
		}
	}
	return s
}

func mutated(sources []*survey.File, m mutate.Mutant) state {
	s := committed(sources)
	for _, f := range sources {
		if f.Path == m.Path {
			s[f.Path] = withEcho(f, m.Content(), f.After.Content)
		}
	}
	return s
}

// withEcho appends to code, as comments, the lines that only other has.
func withEcho(f *survey.File, code string, other []byte) []byte {
	out := append([]byte{}, code...)
	if f.Comment == "" {
		return out
	}
	// A comment ends at any of these in some language, or may not hold it.
	lines := func(s string) []string {
		return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune("\n\r\u2028\u2029\ufeff\x00", r) })
	}
	has := map[string]bool{}
	for _, line := range lines(code) {
		has[line] = true
	}
	for _, line := range lines(string(other)) {
		if !has[line] {
			out = append(out, "\n"+f.Comment+" "+line...)
		}
	}
	return append(out, '\n')
}

// write puts the tree into a state. Every file is made anew, so that no link is written
// through, and a build tool sees that it is newer than what was built from it.
func write(root *os.Root, sources []*survey.File, s state) error {
	for _, f := range sources {
		if err := root.RemoveAll(f.Path); err != nil {
			return err
		}
		if s[f.Path] == nil {
			continue
		}
		permissions := fs.FileMode(0o644)
		if f.After.Mode == change.Executable || f.Before.Mode == change.Executable {
			permissions = 0o755
		}
		dir := path.Dir(f.Path)
		if err := errors.Join(root.MkdirAll(dir, 0o755), root.WriteFile(f.Path, s[f.Path], permissions)); err != nil {
			return err
		}
		if path.Ext(f.Path) == ".py" { // Bytecode is trusted if its source's size and second match.
			if err := root.RemoveAll(path.Join(dir, "__pycache__")); err != nil {
				return err
			}
		}
	}
	return nil
}
