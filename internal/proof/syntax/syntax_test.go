package syntax_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nightshift/internal/proof/syntax"
)

var dialects = []syntax.Dialect{syntax.Lines, syntax.Go, syntax.JavaScript, syntax.Python, syntax.Rust}

func TestStatements(t *testing.T) {
	for _, tt := range []struct {
		dialect syntax.Dialect
		src     string
		want    []string
	}{
		{syntax.Go, "if a := f(); a {\nb() // }\n} else { c() }\nd := `\\`", []string{"if a:=f()a{b()}", "else{c()}", `d:="\"`}},
		{syntax.Go, "x := a +\nb\ny++\n/* z() */", []string{"x:=a+b", "y++"}},
		{syntax.JavaScript, "a\n  .b('c')\nif (d)\n  e()\nf(/[/)]/, g / h / i)", []string{`a.b("c")`, "if(d)e()", `f("[/)]",g/h/i)`}},
		{syntax.JavaScript, "a(`${b(`}`)}`); c(<p>it's</p>)\nd()", []string{"a(\"${b(`}`)}\")", "c(<p>it's</p>)", "d()"}},
		{syntax.Python, "if a:\n  b = '''\n#'''\n\n  c(\n1,\n)\nd = \\\n  rb'e'; f", []string{"if a:{b=\"\n#\"c(1)}", `d="e"`, "f"}},
		{syntax.Rust, "#![a]\n#[b]\nfn c<'d>() { '}' }\nlet e = r#\"\"\"#;", []string{"#![a]", `#[b]fn c<'d>(){"}"}`, `let e="""`}},
	} {
		var got []string
		for _, statement := range syntax.Parse(tt.src, tt.dialect).Statements() {
			got = append(got, statement.String())
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%q: got %q, want %q", tt.src, got, tt.want)
		}
	}
}

// checkSpans holds for any input: nodes are in order, within the source, and on their lines.
func checkSpans(t *testing.T, src string) {
	t.Helper()
	for _, dialect := range dialects {
		last := 0
		for run, i := range syntax.Parse(src, dialect).Walk() {
			n := run[i]
			if n.Start < last || n.End <= n.Start || n.End > len(src) || n.Line != 1+strings.Count(src[:n.Start], "\n") {
				t.Fatalf("dialect %d, %q: %+v", dialect, src, n)
			}
			last = n.Start
		}
	}
}

func TestAnyInputHasSoundSpans(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"(", ")", "{", "}", "[", "\n", "  ", ":", "'", `"`, "`", "${", `\`, "/", "/*", "#", "r", "1.", "é", ";", "\xff"}), 0, 40)
	for seed := range 1000 {
		checkSpans(t, strings.Join(pieces.Example(seed), ""))
	}
}

func TestDeepNestingIsBounded(t *testing.T) {
	for _, opener := range []string{"(", "`${"} {
		if code := syntax.Parse(strings.Repeat(opener, 200_000), syntax.JavaScript); len(code) != 1 {
			t.Errorf("%q: %d nodes", opener, len(code))
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("def a():\n  b('c', `d${e}`, /f/) {r#\"g\"#}")
	f.Fuzz(checkSpans)
}
