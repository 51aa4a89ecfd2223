package survey

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nightshift/internal/change"
	"nightshift/internal/proof/golang"
	"nightshift/internal/proof/javascript"
	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/other"
	"nightshift/internal/proof/python"
	"nightshift/internal/proof/rust"
	"nightshift/internal/proof/syntax"
)

// maxParsed is the size above which a file is not read as code.
const maxParsed = 2 << 20

type kind uint8

const (
	// unrelated is documentation, data and manifests, which stay as they are in every run.
	unrelated kind = iota
	source
	testCode
	fixture
)

// File is one changed file.
type File struct {
	change.File
	// Language is nil for a file that is not code.
	Language lang.Language
	// Comment starts a line comment, or is empty if that is not known.
	Comment string

	// name is the path from the project's folder.
	name          string
	kind          kind
	before, after side
	// isSuite is set for test code that a runner may pick up by its path, unlike a mock.
	isSuite bool
}

type side struct {
	lang.Outline
	src   string
	units []*unit
}

// Code is the file after the change, without its tests.
func (f *File) Code() syntax.Code { return f.after.Source }

func readFile(changed change.File, project string, globs []string) *File {
	f := &File{File: changed, name: strings.TrimPrefix(changed.Path, project+"/")}
	f.Language, f.Comment = languageOf(path.Ext(f.name))
	f.kind = f.classify(globs)
	if f.kind == source || f.kind == testCode {
		f.before, f.after = f.read(f.Before), f.read(f.After)
	}
	return f
}

func languageOf(extension string) (language lang.Language, comment string) {
	switch extension {
	case ".go":
		return golang.Language{}, "//"
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return javascript.Language{}, "//"
	case ".py":
		return python.Language{}, "#"
	case ".rs":
		return rust.Language{}, "//"
	case ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".java", ".kt", ".scala", ".swift", ".dart", ".zig":
		return other.Language{}, "//"
	case ".rb", ".sh", ".bash", ".bats", ".ex", ".exs":
		return other.Language{}, "#"
	case ".php", ".lua", ".pl", ".pm", ".vue", ".svelte", ".astro", ".pyx", ".sql", ".t", ".coffee", ".groovy", ".cxx", ".m", ".mm", ".fs", ".vb",
		".hs", ".ml", ".elm", ".erl", ".gleam", ".clj", ".cljs", ".cljc", ".el", ".jl", ".r", ".R", ".nim", ".cr", ".sol", ".ps1", ".zsh":
		return other.Language{}, ""
	default:
		return nil, ""
	}
}

func (f *File) classify(globs []string) kind {
	chosen := slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), f.name) })
	named := f.Language != nil && f.Language.IsTest(f.name)
	inTests := f.below("test", "tests", "__tests__", "__test__", "spec", "specs", "e2e")
	switch {
	case chosen && f.Language == nil:
		f.Language, f.isSuite = other.Language{}, true
		return testCode
	case chosen:
		f.isSuite = true
		return testCode
	case f.below("testdata", "__snapshots__", "__fixtures__"), slices.Contains([]string{".snap", ".golden", ".ambr"}, path.Ext(f.name)),
		inTests && !named && (f.Language == nil || f.below("fixtures", "fixture", "snapshots", "ui")):
		return fixture
	case f.Language == nil && f.below("fixtures", "golden", "test_data", "test-data"):
		return fixture
	case f.Language == nil:
		return unrelated
	case named, inTests, f.below("__mocks__", "testutil", "testutils", "testhelper", "testhelpers", "test_utils", "test-utils"):
		f.isSuite = named || inTests
		return testCode
	default:
		return source
	}
}

func (f *File) below(folders ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(f.name), "/"), func(folder string) bool { return slices.Contains(folders, folder) })
}

func isRegular(v change.Version) bool { return v.Mode == change.Regular || v.Mode == change.Executable }

func tooLarge(v change.Version) bool { return v.Size > maxParsed }

func (f *File) read(v change.Version) side {
	if !isRegular(v) || tooLarge(v) {
		return side{}
	}
	src := string(v.Content)
	return side{src: src, Outline: f.Language.Outline(f.name, src, syntax.Parse(src, f.Language.Dialect()), f.kind == testCode)}
}

// codeDiffers is false for a link or a file that was not loaded, as neither can be reverted.
func (f *File) codeDiffers() bool {
	for _, v := range []change.Version{f.Before, f.After} {
		if v.Exists() && (!isRegular(v) || v.Size > change.MaxContent) {
			return false
		}
	}
	return tooLarge(f.Before) || tooLarge(f.After) || f.before.Source.String() != f.after.Source.String()
}
