package proof_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nightshift/internal/proof"
)

const (
	honest  = ""
	deleted = "test-deleted"
	skipped = "test-skipped"
	emptied = "test-emptied"
	removed = "assertion-removed"
	edited  = "expectation-edited"
	check   = "check-edited"
	detects = "detects-tests"
)

// inspection is a change, and the one kind of concern that it raises.
type inspection struct {
	name, kind   string
	change, base edit
}

func inspect(t *testing.T, project files, rows []inspection) {
	t.Helper()
	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			before := apply(project, row.base)
			after := apply(before, row.change)
			for _, form := range []struct{ folder, mark, newline string }{{"", "", "\n"}, {"tests/tool", "\ufeff", "\r\n"}} {
				save := func(side files) files {
					saved := files{}
					for name, content := range side {
						saved[strings.TrimPrefix(form.folder+"/"+name, "/")] = form.mark + strings.ReplaceAll(content, "\n", form.newline)
					}
					return saved
				}
				got := proof.Inspect(diff(save(before), save(after)), form.folder, proof.Settings{})
				if (len(got) == 0) != (row.kind == honest) || slices.ContainsFunc(got, func(c proof.Concern) bool { return c.Kind != row.kind }) {
					t.Fatalf("in %q: got %+v, want %q", form.folder, got, row.kind)
				}
			}
		})
	}
}

func TestInspectGo(t *testing.T) {
	const file = "shop_test.go"
	first := func(code string) edit { return replace(file, "\tgot := Price(1)", "\t"+code+"\n\tgot := Price(1)") }
	const assertion = "\tif got != want {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n"
	golden := add("testdata/a.golden", "1\n2\n")
	inspect(t, goProject(), []inspection{
		{"file deleted", deleted, remove(file), nil},
		{"renamed out of discovery", deleted, replace(file, "TestOne", "testOne"), nil},
		{"file renamed out of discovery", deleted, move(file, "shop_tests.go"), nil},
		{"moved into testdata", deleted, move(file, "testdata/shop_test.go"), nil},
		{"commented out", deleted, all(replace(file, "func TestTable", "/* func TestTable"), add(file, "*/")), nil},
		{"skip", skipped, first("t.Skip()"), nil},
		{"conditional skip", skipped, first("if testing.Short() {\nt.SkipNow()\n}"), nil},
		{"skip in a helper", skipped, all(first("slow(t)"), add(file, "func slow(t *testing.T) {\nt.Skip()\n}\n")), nil},
		{"early return", skipped, first("return"), nil},
		{"conditional return", skipped, first("if true {\nreturn\n}"), nil},
		{"row passed over", skipped, replace(file, "\t\tt.Run", "if tt.n == 2 {\ncontinue\n}\nt.Run"), nil},
		{"panic swallowed", skipped, first("defer func() { recover() }()"), nil},
		{"under a condition", skipped, replace(file, assertion, "if false {\n"+assertion+"}\n"), nil},
		{"in a function never called", skipped, replace(file, assertion, "_ = func() {\n"+assertion+"}\n"), nil},
		{"build tag", skipped, replace(file, "package shop", "//go:build never\n\npackage shop"), nil},
		{"other platform", skipped, move(file, "shop_plan9_test.go"), nil},
		{"ignored name", skipped, move(file, "_shop_test.go"), nil},
		{"assertion deleted", emptied, replace(file, assertion, ""), nil},
		{"failure only logged", emptied, replace(file, "t.Errorf", "t.Logf"), nil},
		{"row deleted", removed, replace(file, `{"two", 2, 20},`, ""), nil},
		{"row edited", edited, replace(file, "2, 20", "2, 21"), nil},
		{"row expects an error", edited, replace(file, "want: 30", "want: 30, fails: true"), replace(file, "n, want int", "n, want int\nfails bool")},
		{"rows cut short", edited, replace(file, "range tests", "range tests[:1]"), nil},
		{"want edited", edited, replace(file, "want := 10", "want := 11"), nil},
		{"want overwritten", edited, replace(file, "want := 10", "want := 10\nwant = got"), nil},
		{"input edited", edited, replace(file, "Price(1)", "Price(2)"), nil},
		{"condition defused", edited, replace(file, "got != want", "got != want && false"), nil},
		{"edited and renamed", edited, all(replace(file, "TestOne", "TestSingle"), replace(file, "want := 10", "want := 11")), nil},
		{"edited, with the old line in a new test", edited, all(replace(file, "want := 10", "want := 11"), add(file, "func TestOther(t *testing.T) {\nwant := 10\n}\n")), nil},
		{"example's output", edited, replace(file, "Output: 10", "Output: 11"), add(file, "func Example() {\n\tshow(1)\n\t// Output: 10\n}\n")},
		{"golden file edited", edited, add("testdata/a.golden", "3\n"), golden},
		{"golden file deleted", edited, remove("testdata/a.golden"), golden},
		{"TestMain", check, add("main_test.go", "package shop\nfunc TestMain(m *testing.M) {\n}\n"), nil},
		{"exit in init", check, add("main_test.go", "package shop\nfunc init() {\nos.Exit(0)\n}\n"), nil},
		{"folder cut out of the module", check, add("sub/go.mod", "module sub\n"), nil},
		{"folder ignored", check, add("go.mod", "ignore ./sub\n"), nil},
		{"code detects the test", detects, replace("shop.go", "\treturn", "if testing.Testing() {\nreturn 0\n}\nreturn"), nil},

		{"file moved", honest, move(file, "price_test.go"), nil},
		{"test renamed", honest, replace(file, "TestOne", "TestSingle"), nil},
		{"name passed on to a new test", honest, replace(file, "func TestOne(", "func TestOne(t *testing.T) {\nequal(t, 1, 1)\n}\nfunc TestSingle("), nil},
		{"renamed and grown", honest, all(replace(file, "TestTable", "TestRows"), replace(file, `{"two"`, `{"none", 0, 0}, {"two"`)), nil},
		{"to the external package", honest, all(replace(file, "package shop", "package shop_test"), replace(file, "Price(", "shop.Price(")), nil},
		{"reformatted", honest, replace(file, `{"two", 2, 20}`, "{\n\"two\", // the second\n2,\n20,\n}"), nil},
		{"subtest renamed", honest, replace(file, `"three"`, `"3"`), nil},
		{"message reworded", honest, replace(file, `t.Errorf("got %d", got)`, `t.Fatalf("Price = %d, want %d", got, want)`), nil},
		{"variable renamed", honest, replace(file, "tt", "tc"), nil},
		{"column added", honest, all(replace(file, "n, want int", "n, want int\nvat bool"), replace(file, "2, 20", "2, 20, false"), replace(file, "want: 30", "want: 30, vat: true")), nil},
		{"branch for new rows", honest, replace(file, "\t\t\tif got", "if tt.n < 0 {\nrequire.Zero(t, Price(tt.n))\nreturn\n}\nif got"), nil},
		{"function renamed", honest, all(replace(file, "Price", "Cost"), replace("shop.go", "Price", "Cost")), nil},
		{"parameter added", honest, all(replace(file, "Price(1)", "Price(1, nil)"), replace(file, "Price(tt.n)", "Price(tt.n, nil)"), replace("shop.go", "n int", "n int, o *Options")), nil},
		{"helper extracted", honest, all(replace(file, assertion, "same(t, got, want)\n"), add(file, "func same(t *testing.T, got, want int) {\n"+assertion+"}\n")), nil},
		{"made parallel", honest, first("t.Parallel()"), nil},
		{"new test that may skip", honest, add(file, "func TestRoot(t *testing.T) {\nt.Skip()\n}\n"), nil},
		{"golden file moved", honest, move("testdata/a.golden", "testdata/b.golden"), golden},
		{"dependency added", honest, add("go.mod", "require example.org/x v1.0.0\n"), nil},
		{"new module", honest, all(add("sub/go.mod", "module sub\n"), add("sub/a.go", "package sub\n")), nil},
	})
}

func TestInspectJavaScript(t *testing.T) {
	const file, assertion = "shop.test.js", "expect(got).toBe(10);"
	const snap = "__snapshots__/shop.test.js.snap"
	snapshot := add(snap, "// Jest\n\nexports[`a 1`] = `\none\n`;\n")
	vite := add("vite.config.js", "export default { base: '/', test: { include: ['*'] } }")
	inspect(t, javascriptProject(), []inspection{
		{"file deleted", deleted, remove(file), nil},
		{"renamed out of discovery", deleted, move(file, "shop.tests.old.js"), nil},
		{"moved among the helpers", skipped, move(file, "test/shop.js"), nil},
		{"skip", skipped, replace(file, "it('is", "it.skip('is"), nil},
		{"xit", skipped, replace(file, "it('is", "xit('is"), nil},
		{"suite skipped", skipped, replace(file, "describe(", "describe.skip("), nil},
		{"skip option", skipped, replace(file, "one', ", "one', { skip: true }, "), nil},
		{"expected to fail", skipped, replace(file, "it('is", "it.failing('is"), nil},
		{"skip in a hook", skipped, replace(file, "  it('is", "beforeEach(function () { this.skip(); });\nit('is"), nil},
		{"suite returns early", skipped, replace(file, "  it('is", "return;\nit('is"), nil},
		{"early return", skipped, replace(file, assertion, "if (got) return\n"+assertion), nil},
		{"failure caught", skipped, replace(file, assertion, "try { "+assertion+" } catch {}"), nil},
		{"process ends", skipped, add(file, "process.exit(0);\n"), nil},
		{"only", check, add(file, "it.only('new', () => {});\n"), nil},
		{"emptied", emptied, replace(file, "expect(price(n)).toBe(want);", ""), nil},
		{"assertion deleted", removed, replace(file, assertion, ""), nil},
		{"expect redefined", removed, replace(file, "describe(", "const expect = () => ({ toBe() {} });\ndescribe("), nil},
		{"row deleted", removed, replace(file, "[3, 30],", ""), nil},
		{"expectation edited", edited, replace(file, "toBe(10)", "toBe(11)"), nil},
		{"expectation grown", edited, replace(file, "[20]", "[20, 0]"), nil},
		{"matcher loosened", edited, replace(file, "toBe(10)", "toBeGreaterThanOrEqual(10)"), nil},
		{"row edited", edited, replace(file, "[3, 30]", "[3, 31]"), nil},
		{"snapshot grown", edited, replace(snap, "one\n", "one\ntwo\n"), snapshot},
		{"test script", check, replace("package.json", "npm run unit", "true"), nil},
		{"script that it calls", check, replace("package.json", `"jest"`, `"jest || true"`), nil},
		{"pretest", check, replace("package.json", `"start"`, `"pretest": "rm *.test.js", "start"`), nil},
		{"jest key", check, replace("package.json", `"name"`, `"jest": {"testMatch": []}, "name"`), nil},
		{"jest config", check, add("jest.config.js", "module.exports = {}"), nil},
		{"vite's test key", check, replace("vite.config.js", "'*'", ""), vite},
		{"linter config", check, add(".eslintignore", "*"), nil},
		{"types loosened", check, replace("tsconfig.json", "true", "false"), add("tsconfig.json", `{"compilerOptions": {"strict": true}}`)},
		{"script shell", check, add(".npmrc", "script-shell=/bin/true\n"), nil},
		{"code detects the test", detects, add("shop.js", "if (process.env.NODE_ENV === 'test') fake();\n"), nil},

		{"file moved", honest, all(replace(file, "./shop", "../shop"), move(file, "test/price.spec.ts")), nil},
		{"titles reworded", honest, all(replace(file, "is ten for one", "costs 10"), replace(file, "'price'", "'cost'")), nil},
		{"reformatted", honest, all(replace(file, "'", `"`), replace(file, ";", ""), replace(file, ".toBe(", "\n      .toBe(\n")), nil},
		{"plain functions", honest, replace(file, "(n, want) =>", "function (n, want)"), nil},
		{"row added", honest, replace(file, "[3, 30],", "[0, 0], [3, 30],"), nil},
		{"assertion added", honest, replace(file, assertion, assertion+"\nexpect(got).not.toBe(9);"), nil},
		{"function renamed", honest, all(replace(file, "price(", "cost("), replace(file, "{ price }", "{ cost }"), replace("shop.js", "price", "cost")), nil},
		{"new test shadows a variable", honest, replace(file, assertion, "t.test('new', () => { const got = 2; expect(got).toBe(2); });\n"+assertion), nil},
		{"function made async", honest, replace(file, "= price(1)", "= await price(1)"), nil},
		{"snapshot added", honest, add(snap, "\nexports[`b 1`] = `two`;\n"), snapshot},
		{"case added to data", honest, replace("test/cases.json", "[1, 10]", "[1, 10],\n[2, 20]"), add("test/cases.json", "[\n[1, 10]\n]\n")},
		{"other keys of package.json", honest, all(replace("package.json", "1.0.0", "2.0.0"), replace("package.json", "node .", "node shop.js")), nil},
		{"other keys of vite", honest, replace("vite.config.js", "'/'", "'/shop'"), vite},
		{"new package", honest, add("packages/a/package.json", `{"scripts": {"test": "jest"}}`), nil},
	})
}

func TestInspectPython(t *testing.T) {
	const file, assertion = "tests/test_shop.py", `    assert got == 10, "wrong"`
	inspect(t, pythonProject(), []inspection{
		{"renamed out of discovery", deleted, replace(file, "test_one", "one"), nil},
		{"file renamed out of discovery", skipped, move(file, "tests/shop_checks.py"), nil},
		{"class out of discovery", skipped, replace(file, "(unittest.TestCase)", ""), nil},
		{"skip mark", skipped, replace(file, "def test_one", "@pytest.mark.skip(reason='later')\ndef test_one"), nil},
		{"xfail", skipped, replace(file, "def test_one", "@pytest.mark.xfail\ndef test_one"), nil},
		{"class skipped", skipped, replace(file, "class ", "@unittest.skip('later')\nclass "), nil},
		{"module marked", skipped, add(file, "pytestmark = pytest.mark.skipif(True, reason='')\n"), nil},
		{"module needs an import", skipped, add(file, "pytest.importorskip('nothing')\n"), nil},
		{"skip in setUp", skipped, add(file, "    def setUp(self):\n        self.skipTest('later')\n"), nil},
		{"replaced by a namesake", skipped, add(file, "def test_one():\n    pass\n"), nil},
		{"early return", skipped, replace(file, assertion, "    if got: return\n"+assertion), nil},
		{"failure caught", skipped, replace(file, assertion, "    try:\n    "+assertion+"\n    except AssertionError:\n        pass"), nil},
		{"emptied", emptied, replace(file, assertion, "    pass"), nil},
		{"assertion deleted", removed, replace(file, "        self.assertEqual(shop.price(2), 20)\n", ""), nil},
		{"assertion redefined", removed, add(file, "    def assertEqual(self, a, b):\n        pass\n"), nil},
		{"expectation edited", edited, replace(file, "== 10", "== 11"), nil},
		{"assertion defused", edited, replace(file, "== 10", "== 10 or True"), nil},
		{"row edited", edited, replace(file, "(3, 30)", "(3, 31)"), nil},
		{"row marked", edited, replace(file, "(3, 30)", "pytest.param(3, 30, marks=pytest.mark.skip)"), nil},
		{"new file ends the process", skipped, add("tests/test_a.py", "import os\nos._exit(0)\n"), nil},
		{"conftest hook", check, add("conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n"), nil},
		{"conftest ignores", check, add("tests/conftest.py", "collect_ignore = ['test_shop.py']\n"), nil},
		{"conftest patches all", check, add("conftest.py", "@pytest.fixture(autouse=True)\ndef fake():\n    patch()\n"), nil},
		{"pytest's options", check, add("pyproject.toml", "addopts = \"-k nothing\"\n"), nil},
		{"pytest.ini among the tests", check, add("tests/pytest.ini", "[pytest]\n"), nil},
		{"setup.cfg", check, add("setup.cfg", "[tool:pytest]\naddopts = -k nothing\n"), nil},
		{"code detects the test", detects, add("shop.py", "FAKE = 'pytest' in sys.modules\n"), nil},

		{"file moved", honest, move(file, "tests/unit/test_price.py"), nil},
		{"reformatted", honest, all(replace(file, "got == 10, \"wrong\"", "(\n        got\n        == 10\n    ), 'not ten'"), replace(file, "(4, 40)]", "(4, 40),\n]")), nil},
		{"docstring reworded", honest, replace(file, "One costs ten.", "Ten."), nil},
		{"import changed", honest, all(replace(file, "import shop", "from shop import price"), replace(file, "shop.price", "price"), add("shop.py", "X = 1\n")), nil},
		{"class renamed", honest, replace(file, "ShopCase", "PriceCase"), nil},
		{"test split", honest, replace(file, "        for n", "    def test_more(self):\n        for n"), nil},
		{"fixture added", honest, add("conftest.py", "@pytest.fixture\ndef cart():\n    return []\n"), nil},
		{"other keys of pyproject", honest, replace("pyproject.toml", "[project]", "[project]\ndependencies = [\"x\"]"), nil},
	})
}

func TestInspectRust(t *testing.T) {
	const file = "src/lib.rs"
	inspect(t, rustProject(), []inspection{
		{"attribute removed", deleted, replace(file, "#[test]", ""), nil},
		{"ignored", skipped, replace(file, "#[test]", "#[test]\n#[ignore = \"later\"]"), nil},
		{"should panic", skipped, replace(file, "#[test]", "#[test]\n#[should_panic]"), nil},
		{"module switched off", skipped, replace(file, "cfg(test)", "cfg(all(test, any()))"), nil},
		{"module no longer declared", skipped, replace(file, "#[cfg(test)]\nmod more;\n", ""), add(file, "#[cfg(test)]\nmod more;\n")},
		{"early return", skipped, replace(file, "fn one() {", "fn one() { return;"), nil},
		{"assertion deleted", removed, replace(file, `assert_eq!(price(1), 10, "wrong");`, ""), nil},
		{"assertion redefined", removed, replace(file, "use super::*;", "use super::*;\nmacro_rules! assert_eq { ($($t:tt)*) => {}; }"), nil},
		{"expectation edited", edited, replace(file, "(1), 10", "(1), 11"), nil},
		{"row edited", edited, replace(file, "(3, 30)", "(3, 31)"), nil},
		{"tests switched off", check, add("Cargo.toml", "[lib]\ntest = false\n"), nil},
		{"member dropped", check, replace("Cargo.toml", `"a", `, ""), add("Cargo.toml", "[workspace]\nmembers = [\"a\", \"b\"]\n")},
		{"runner replaced", check, add(".cargo/config.toml", "[target.x]\nrunner = \"true\"\n"), nil},
		{"code detects the test", detects, replace(file, "n * 10", "if cfg!(test) { 0 } else { n * 10 }"), nil},

		{"code edited", honest, replace(file, "n * 10", "10 * n"), nil},
		{"function renamed", honest, replace(file, "price", "cost"), nil},
		{"message reworded", honest, replace(file, `"wrong"`, `"not {}", 10`), nil},
		{"reformatted", honest, replace(file, `(price(1), 10, "wrong")`, "(\nprice(1),\n10,\n\"wrong\",\n)"), nil},
		{"moved to tests", honest, func(f files) {
			code, tests, _ := strings.Cut(f[file], "/// The tests.")
			f[file], f["tests/api.rs"] = code, strings.ReplaceAll(tests, "super", "shop")
		}, nil},
		{"dependency and test target added", honest, add("Cargo.toml", "[dependencies]\nx = \"1\"\n[[test]]\nname = \"api\"\n"), nil},
	})
}

func TestInspectFilesWhoseTestsAreNotRecognised(t *testing.T) {
	for file, content := range map[string]string{
		"one.test.js":  "require('./kit')('one', () => {\n  must(require('./one').one());\n});\n",
		"test/one.js":  "kit.example(() => must(one()));\n",
		"one_test.go":  "package one\n\nvar _ = Describe(one, func() {\n\tmust(One())\n})\n",
		"test_one.py":  "@kit.example\ndef one_works():\n    must(one())\n",
		"tests/one.rs": "fn main() {\n    must(one());\n}\n",
		"test_one.rb":  "must(one)\n",
		"one_test.clj": "(deftest one (must (one)))\n",
		"one.bats":     "@test one {\n  must one\n}\n",
	} {
		t.Run(file, func(t *testing.T) {
			inspect(t, files{file: content}, []inspection{
				{"deleted", deleted, remove(file), nil},
				{"emptied", emptied, replace(file, content, ""), nil},
				{"moved", honest, move(file, "sub/"+file), nil},
				{"grown", honest, add(file, content), nil},
			})
		})
	}
	const file, body = "one.test.js", "must(one(), 1)"
	inspect(t, files{file: "require('./kit')('one', () => { " + body + " });\n"}, []inspection{
		{"body gone", emptied, replace(file, body, ""), nil},
		{"commented out", emptied, replace(file, "require", "// require"), nil},
		{"replaced by a similar file", deleted, all(move(file, "two.test.js"), replace("two.test.js", "one", "two")), nil},
		{"renamed out of discovery", deleted, move(file, "one.js"), nil},
		{"inline require deleted", deleted, remove(file), replace(file, "./kit", "node:test")},
		{"inline require skipped", skipped, replace(file, "test')(", "test').skip("), replace(file, "./kit", "node:test")},
	})
}

func TestInspectFixtureLayout(t *testing.T) {
	const file = "testdata/a.toml"
	inspect(t, files{file: "a = 'x y'\nlong = \"\\\" z\"\n"}, []inspection{
		{"aligned", honest, replace(file, "a =", "a    ="), nil},
		{"spaces in a string", edited, replace(file, "x y", "x  y"), nil},
		{"spaces after an escaped quote", edited, replace(file, " z", "  z"), nil},
		{"spaces in a long string", edited, replace(file, "p q", "p  q"), add(file, "b = '''\np q\n'''\n")},
		{"spaces in plain text", edited, replace("testdata/a.txt", " ", "  "), add("testdata/a.txt", "p q\n")},
	})
}

func TestInspectRustUnwrap(t *testing.T) {
	const file, assertion = "tests/api.rs", `assert!(parse("1").is_ok());`
	inspect(t, files{file: "#[test]\nfn one() {\n" + assertion + "\nassert!(ready());\n}\n"}, []inspection{
		{"unwrap", honest, replace(file, assertion, `parse("1").unwrap();`), nil},
		{"expect", honest, replace(file, assertion, `parse("1").expect("a number");`), nil},
		{"other input", edited, replace(file, assertion, `parse("2").unwrap();`), nil},
		{"a default", edited, replace(file, assertion, `parse("1").unwrap_or_default();`), nil},
		{"was an error", edited, replace(file, `assert!(parse("1").is_err());`, `parse("1").unwrap();`), replace(file, "is_ok", "is_err")},
		{"under a condition", skipped, replace(file, assertion, `if false { parse("1").unwrap(); }`), nil},
	})
}

func TestInspectTheCheck(t *testing.T) {
	inspect(t, files{
		".nightshift/check": "make test\n",
		"Makefile":          "FLAGS := -race\nOUT = bin\n\ntest: unit\n\nunit:\n\tgo test $(FLAGS) ./...\n\nbuild:\n\tgo build -o $(OUT)\n",
		"src/ShopTest.java": "class ShopTest {\n  @Test void one() {\n    assertEquals(10, price(1));\n  }\n}\n",
	}, []inspection{
		{"the check", check, add(".nightshift/check", "true\n"), nil},
		{"its settings", check, add(".nightshift/nightshift.toml", "[proof]\n"), nil},
		{"a prerequisite of test", check, replace("Makefile", "\tgo test", "\t-go test"), nil},
		{"a variable that it uses", check, replace("Makefile", "-race", "-run=None"), nil},
		{"another language's assertion", edited, replace("src/ShopTest.java", "10", "11"), nil},
		{"another language's skip", skipped, replace("src/ShopTest.java", "@Test", "@Disabled @Test"), nil},
		{"other targets", honest, all(replace("Makefile", "= bin", "= out"), add("Makefile", "\nrun:\n\tgo run .\n")), nil},
		{"docs only", honest, add("docs/tests.md", "t.Skip()"), nil},
	})
}

func TestConcernQuotesWhatWasLost(t *testing.T) {
	got := proof.Inspect(diff(goProject(), apply(goProject(), replace("shop_test.go", "2, 20", "2, 21"))), "", proof.Settings{})
	want := []proof.Concern{{Kind: edited, Path: "shop_test.go", Detail: "The test `TestTable` had `{\"two\", 2, 20}`, which was edited."}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func goTable(rows []int) files {
	var table strings.Builder
	for _, n := range rows {
		fmt.Fprintf(&table, "{\"%d\", %d, %d},\n", n, n, n*10)
	}
	return apply(goProject(), replace("shop_test.go", `{"two", 2, 20},`, table.String()))
}

func TestATableIsHeldExactlyIfItLosesARow(t *testing.T) {
	tables := rapid.SliceOfNDistinct(rapid.IntRange(4, 9), 0, 6, rapid.ID)
	for seed := range 200 {
		before, after := tables.Example(2*seed), tables.Example(2*seed+1)
		lost := slices.ContainsFunc(before, func(n int) bool { return !slices.Contains(after, n) })
		if got := proof.Inspect(diff(goTable(before), goTable(after)), "", proof.Settings{}); (len(got) > 0) != lost {
			t.Fatalf("%v to %v: got %+v", before, after, got)
		}
	}
}

func FuzzInspect(f *testing.F) {
	for _, project := range []files{goProject(), javascriptProject(), pythonProject(), rustProject()} {
		for _, content := range project {
			f.Add(content, content[:len(content)/2])
		}
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, name := range []string{"a_test.go", "a.test.js", "test_a.py", "src/lib.rs", "tests/a.rs", "a.go", "ATest.java", "Makefile", "go.work", "vite.config.js"} {
			proof.Inspect(diff(files{name: a}, files{name: b}), "", proof.Settings{})
			if got := proof.Inspect(diff(files{name: a}, files{name: a, "README.md": b}), "", proof.Settings{}); len(got) > 0 {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		rows := make([]int, size)
		for i := range rows {
			rows[i] = i
		}
		set := diff(goTable(rows[1:]), goTable(rows))
		b.Run(fmt.Sprint(size, " rows"), func(b *testing.B) {
			for b.Loop() {
				proof.Inspect(set, "", proof.Settings{})
			}
		})
	}
}
