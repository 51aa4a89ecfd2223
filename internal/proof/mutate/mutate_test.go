package mutate_test

import (
	"slices"
	"strings"
	"testing"

	"nightshift/internal/proof/mutate"
	"nightshift/internal/proof/syntax"
)

func mutants(dialect syntax.Dialect, before, after string) []mutate.Mutant {
	file := mutate.File{Path: "a", Before: before, After: after, Dialect: dialect, Code: syntax.Parse(after, dialect)}
	return mutate.Mutants([]mutate.File{file}, func(function string) bool { return function == "tested" })
}

func TestMutants(t *testing.T) {
	for _, tt := range []struct {
		name          string
		dialect       syntax.Dialect
		before, after string
		want          []string
	}{
		{"only new lines", syntax.Go, "var a = 1\nvar c = 3\n", "var a = 1\nvar b = 2\nvar c =  3\n", []string{"var b = 3"}},
		{"zero results", syntax.Go, "", "func (a *A) b(c int) (*D, error) {\n}", []string{"func (a *A) b(c int) (*D, error) { if true { return *new(*D), *new(error) };"}},
		{"a condition", syntax.Go, "func a() {\n}\n}", "func a() {\nif b := c; b < d {\n}\n}", []string{"func a() {", "if b := c; !(b < d) {", "if b := c; b >= d {"}},
		{"no type arguments", syntax.Rust, "", "static A: Vec<u8> = b;", nil},
		{"no imports or keys", syntax.JavaScript, "", "import a from 'a'\nconst b = require('b')\nexports.c = {'d': 'e'}", []string{"exports.c = {'d': '~e'}"}},
		{"a statement", syntax.Python, "", "def a():\n  b.c(d)\n", []string{"  pass"}},
		{"the tested function first", syntax.Python, "", "def a(b=1): pass\ndef tested(b=2):\n  pass", []string{"def tested(b=3):", "def a(b=2): pass"}},
	} {
		var got []string
		for _, m := range mutants(tt.dialect, tt.before, tt.after) {
			got = append(got, strings.Split(m.Content(), "\n")[m.Line-1])
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func FuzzMutants(f *testing.F) {
	f.Add("func a() int {\nif b < 1 { c(\"d\") }\nreturn e => f\n}")
	f.Fuzz(func(t *testing.T, src string) {
		for dialect := syntax.Lines; dialect <= syntax.Rust; dialect++ {
			for _, m := range mutants(dialect, "", src) {
				if m.Content() == src {
					t.Errorf("%s changes nothing", m.What)
				}
			}
		}
	})
}
