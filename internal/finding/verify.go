package finding

import (
	"path"
	"slices"
	"strings"
	"sync"

	"nightshift/internal/text"
)

// Source is the code that was reviewed.
type Source interface {
	// Paths lists the files, sorted, relative and with forward slashes.
	Paths() []string
	// ReadFile fails with fs.ErrNotExist unless path is one of Paths.
	ReadFile(path string) ([]byte, error)
}

// Verifier checks findings against one Source. It reads each file once, and is
// safe for concurrent use.
type Verifier struct {
	src    Source
	root   string
	paths  []string
	byName func() map[string][]string // paths by lower-case base name

	mu    sync.Mutex
	files map[string]*sourceFile
}

// sourceFile is a file that could be read. A binary one has no lines.
type sourceFile struct {
	binary bool
	lines  []string
	index  func() lineIndex
}

// NewVerifier returns a Verifier for src. The agent saw src in the folder
// root, so its absolute paths start with that.
func NewVerifier(src Source, root string) *Verifier {
	paths := src.Paths()
	return &Verifier{
		src:   src,
		root:  strings.TrimSuffix(cleanPath(root), "/") + "/",
		paths: paths,
		files: map[string]*sourceFile{},
		byName: sync.OnceValue(func() map[string][]string {
			byName := map[string][]string{}
			for _, p := range paths {
				name := strings.ToLower(path.Base(p))
				byName[name] = append(byName[name], p)
			}
			return byName
		}),
	}
}

// Verify returns f with File spelled as the Source spells it, and with Verified
// and Code set from what is there. A finding that points nowhere is unverified.
func (v *Verifier) Verify(f Finding) Finding {
	f.Verified, f.Code, f.Line = false, Excerpt{}, max(f.Line, 0)
	f.File = v.resolve(f.File)
	file := v.read(f.File)
	switch {
	case file == nil:
	case f.Line == 0 || file.binary:
		f.Verified = true
	case f.Line <= len(file.lines):
		f.Verified, f.Code = true, excerpt(file.lines, f.Line)
	}
	return f
}

// resolve returns the one path that name can mean, or else name tidied up.
func (v *Verifier) resolve(name string) string {
	if v.has(name) {
		return name
	}
	name = strings.TrimPrefix(cleanPath(name), v.root)
	if v.has(name) {
		return name
	}
	relative := strings.TrimPrefix(name, "/")
	suffix := "/" + relative
	namesakes := v.byName()[strings.ToLower(path.Base(name))]
	for _, fits := range []func(p string) bool{
		func(p string) bool { return strings.EqualFold(p, relative) },
		func(p string) bool { return strings.HasSuffix(p, suffix) },
		func(p string) bool { return strings.HasSuffix(strings.ToLower(p), strings.ToLower(suffix)) },
	} {
		if p, ok := only(namesakes, fits); ok {
			return p
		}
	}
	return name
}

func (v *Verifier) has(name string) bool {
	_, ok := slices.BinarySearch(v.paths, name)
	return ok
}

// read returns nil for a file that is not in the Source or cannot be read.
func (v *Verifier) read(name string) *sourceFile {
	v.mu.Lock()
	defer v.mu.Unlock()
	file, seen := v.files[name]
	if seen || !v.has(name) {
		return file
	}
	if data, err := v.src.ReadFile(name); err == nil {
		file = newSourceFile(data)
	}
	v.files[name] = file
	return file
}

func newSourceFile(data []byte) *sourceFile {
	const sniffed = 8000 // as far as git looks for a NUL
	content := text.Decode(data)
	file := &sourceFile{binary: strings.Contains(content[:min(len(content), sniffed)], "\x00")}
	if !file.binary {
		for line := range strings.Lines(content) {
			file.lines = append(file.lines, strings.TrimSuffix(line, "\n"))
		}
	}
	file.index = sync.OnceValue(func() lineIndex { return indexLines(file.lines) })
	return file
}

func cleanPath(name string) string {
	name = strings.TrimPrefix(strings.TrimSpace(name), "file://")
	if name == "" {
		return ""
	}
	return path.Clean(strings.ReplaceAll(name, `\`, "/"))
}

// only returns the path that fits, if exactly one does.
func only(paths []string, fits func(string) bool) (string, bool) {
	i := slices.IndexFunc(paths, fits)
	if i < 0 || slices.ContainsFunc(paths[i+1:], fits) {
		return "", false
	}
	return paths[i], true
}
