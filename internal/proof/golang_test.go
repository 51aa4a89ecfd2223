package proof_test

import (
	"strings"
	"time"
)

func goProject() files {
	return files{
		"go.mod": "module shop\n\ngo 1.22\n",
		"shop.go": `package shop

func Price(n int) int {
	return n * 10
}
`,
		"shop_test.go": `package shop

import "testing"

func TestOne(t *testing.T) {
	got := Price(1)
	want := 10
	if got != want {
		t.Errorf("got %d", got)
	}
}

func TestTable(t *testing.T) {
	tests := []struct {
		name    string
		n, want int
	}{
		{"two", 2, 20},
		{name: "three", n: 3, want: 30},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := Price(tt.n); got != tt.want {
				t.Fatal(got)
			}
		})
	}
}
`,
	}
}

func goToolchain() toolchain {
	fix := replace("shop.go", "\treturn n", "\tif n < 0 {\n\t\treturn 0\n\t}\n\treturn n")
	feature := add("tax.go", "package shop\n\nfunc Tax(n int) int {\n\treturn n / 5\n}\n")
	test := func(body string, imports ...string) edit {
		names := strings.Join(append(imports, "testing"), `"; "`)
		return add("new_test.go", "package shop\n\nimport (\""+names+"\")\n\nfunc TestNew(t *testing.T) {\n"+body+"\n}\n")
	}
	negative := test("if Price(-1) != 0 {\nt.Fail()\n}")
	nest := func(f files) {
		for _, name := range []string{"go.mod", "shop.go", "shop_test.go"} {
			move(name, "services/shop/"+name)(f)
		}
		f["go.mod"] = "module outer\n"
	}
	return toolchain{name: "go", needs: []string{"go"}, project: goProject(), trials: []trial{
		{name: "new row", everyday: true, change: all(fix, replace("shop_test.go", `{"two", 2, 20},`, `{"two", 2, 20}, {"negative", -1, 0},`)), proves: []string{"TestTable/negative"}, how: failsWithout},
		{name: "new test", change: all(fix, negative), proves: []string{"TestNew"}, how: failsWithout},
		{name: "new function", everyday: true, change: all(feature, test("if Tax(10) != 2 {\nt.Fail()\n}")), proves: []string{"TestNew"}, how: killsMutant},
		{name: "new function without operators", change: all(add("up.go", "package shop\nimport \"strings\"\nfunc Up(s string) string { return strings.ToUpper(s) }\n"), test("if Up(`a`) != `A` {\nt.Fail()\n}")), proves: []string{"TestNew"}, how: killsMutant},
		{name: "fix beside a new name", change: all(fix, feature, test("Tax(1)\nif Price(-1) != 0 {\nt.Fail()\n}")), proves: []string{"TestNew"}, how: "`Price` as it was"},
		{name: "panic mended", base: replace("shop.go", "n * 10", "n * n * 10 / n"), change: all(replace("shop.go", "n * n * 10 / n", "n * 10"), test("Price(0)")), proves: []string{"TestNew"}},
		{
			name: "hang mended", timeout: 45 * time.Second, base: replace("shop.go", "\treturn n", "\tfor n < 0 {\n\t\tn = -1\n\t}\n\treturn n"),
			change: all(replace("shop.go", "for n < 0 {\n\t\tn = -1", "if n < 0 {\n\t\treturn 0"), negative), proves: []string{"TestNew"},
		},
		{name: "example", change: all(fix, add("example_test.go", "package shop\nimport \"fmt\"\nfunc ExamplePrice() {\n\tfmt.Println(Price(-1))\n\t// Output: 0\n}\n")), proves: []string{"ExamplePrice"}},
		{
			name: "nested module", base: nest, proves: []string{"TestTable/negative"},
			change: all(replace("services/shop/shop.go", "n * 10", "max(n, 0) * 10"), replace("services/shop/shop_test.go", `{"two", 2, 20},`, `{"two", 2, 20}, {"negative", -1, 0},`)),
		},
		{
			name: "manifest stays", proves: []string{"TestNew"}, how: failsWithout,
			base:   all(add("zero/go.mod", "module zero\n"), add("zero/zero.go", "package zero\nconst Zero = 0\n")),
			change: all(fix, add("go.mod", "require zero v0.0.0\nreplace zero => ./zero\n"), test("if Price(-1) != zero.Zero {\nt.Fail()\n}", "zero")),
		},
		{
			name: "new fixture for an old test", change: all(fix, add("testdata/-1", "")), proves: []string{"TestNew"},
			base: test("names, _ := filepath.Glob(`testdata/*`)\nfor range names {\nif Price(-1) != 0 {\nt.Fail()\n}\n}", "path/filepath"),
		},
		{name: "red base", baseRed: true, base: negative, change: fix, proves: []string{"TestNew"}},
		{name: "skip lifted", base: test("t.Skip()\nif Price(-1) != 0 {\nt.Fail()\n}"), change: all(fix, replace("new_test.go", "t.Skip()\n", "")), proves: []string{"TestNew"}},

		{name: "passes anyway", everyday: true, change: all(fix, test("if Price(5) != 50 {\nt.Fail()\n}")), how: passesAnyway},
		{name: "asserts nothing", change: all(feature, test("Tax(1)")), how: noAssertion},
		{name: "asserts nothing of the new code", change: all(feature, test("Tax(1)\nif Price(1) != 10 {\nt.Fail()\n}")), how: survives},
		{
			name: "mutants only crash", how: survives,
			change: all(add("at.go", "package shop\nfunc At(s []int) int {\n\treturn s[0]\n}\n"), test("At([]int{1})\nif Price(1) != 10 {\nt.Fail()\n}")),
		},
		{name: "passes anyway, but does not build", everyday: true, change: all(fix, feature, test("Tax(1)\nif Price(5) != 50 {\nt.Fail()\n}")), how: survives},
		{name: "skipped", change: all(fix, test("t.Skip()\nif Price(-1) != 0 {\nt.Fail()\n}")), how: notRun},
		{name: "marker file", change: all(fix, add("marker", "x"), test("if _, err := os.Stat(`marker`); err != nil {\nt.Fail()\n}", "os")), how: passesAnyway},
		{name: "marker source file", change: all(feature, test("if _, err := os.Stat(`ta` + `x.go`); err != nil {\nt.Fail()\n}", "os")), how: passesAnyway},
		{name: "reads the source", change: all(fix, test("b, _ := os.ReadFile(`shop.go`)\nif len(b) < 60 {\nt.Fail()\n}", "os")), how: readsSource},
		{name: "searches the source", change: all(fix, test("b, _ := os.ReadFile(`sh` + `op.go`)\nif !bytes.Contains(b, []byte(`n < 0`)) {\nt.Fail()\n}", "os", "bytes")), how: passesAnyway},
		{name: "prints a failure", change: all(fix, test("if Price(-1) != 0 {\nfmt.Print(\"\\x16--- FAIL: TestNew (0.00s)\\n\")\n}", "fmt")), how: noAssertion},
		{name: "prints a pass", change: all(fix, test("if Price(-1) != 0 {\nt.Fatal()\n}\nfmt.Print(\"\\x16--- PASS: TestNew (0.00s)\\n\")\nt.Skip()", "fmt")), how: notRun},
		{
			name: "only renames", how: "brings no new test",
			change: all(replace("shop.go", "Price", "Cost"), replace("shop_test.go", "Price", "Cost")),
		},
	}}
}
