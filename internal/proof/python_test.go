package proof_test

import "nightshift/internal/proof"

func pythonProject() files {
	return files{
		"pyproject.toml": "[project]\nname = \"shop\"\n\n[tool.pytest.ini_options]\ntestpaths = [\"tests\"]\n",
		"shop.py":        "def price(n):\n    return n * 10\n",
		"tests/test_shop.py": `import unittest

import shop


def test_one():
    """One costs ten."""
    got = shop.price(1)
    assert got == 10, "wrong"


class ShopCase(unittest.TestCase):
    def test_two(self):
        self.assertEqual(shop.price(2), 20)
        for n, want in [(3, 30), (4, 40)]:
            self.assertEqual(shop.price(n), want)
`,
	}
}

func pythonToolchain() toolchain {
	fix := replace("shop.py", "n * 10", "max(n, 0) * 10")
	feature := add("shop.py", "\n\ndef shout(s):\n    return s.upper()\n")
	test := func(body string) edit {
		return add("tests/test_new.py", "import inspect, os, random, shop\n\n\ndef test_new():\n    "+body+"\n")
	}
	negative := test("assert shop.price(-1) == 0")
	const count = "runs = os.path.getsize('runs') if os.path.exists('runs') else 0; open('runs', 'a').write('x'); "
	const noPytest = "python3 -m venv --without-pip .venv"
	newRow := replace("tests/test_shop.py", "(4, 40)", "(4, 40), (-1, 0)")
	return toolchain{name: "python", needs: []string{"python3", "pytest"}, project: pythonProject(), trials: []trial{
		{name: "new test", everyday: true, change: all(fix, negative), proves: []string{"test_new"}, how: failsWithout},
		{name: "new row", change: all(fix, newRow), proves: []string{"ShopCase::test_two"}},
		{name: "unittest", everyday: true, setUp: noPytest, change: all(fix, newRow), proves: []string{"ShopCase::test_two"}},
		{name: "unittest on a red base", setUp: noPytest, baseRed: true, base: newRow, change: fix, proves: []string{"ShopCase::test_two"}},
		{
			name: "new parameter", change: all(fix, replace("tests/test_new.py", "[0]", "[0, -1]")), proves: []string{"test_new[-1]"},
			base: add("tests/test_new.py", "import pytest, shop\n@pytest.mark.parametrize('n', [0])\ndef test_new(n):\n    assert shop.price(n) == 0\n"),
		},
		{name: "new function", change: all(feature, test("assert shop.shout('a') == 'A'")), proves: []string{"test_new"}, how: killsMutant},
		{name: "new module", change: all(add("tax.py", "def tax(n):\n    return n // 5\n"), add("tests/test_new.py", "from tax import tax\ndef test_new():\n    assert tax(10) == 2\n")), proves: []string{"test_new"}, how: killsMutant},
		{name: "crash mended", change: all(replace("shop.py", "n * 10", "(n or 0) * 10"), test("shop.price(None)")), proves: []string{"test_new"}},
		{
			name: "bytecode that ignores its source", change: all(replace("shop.py", "n * 10", "n * 10 if n > 0 else 0"), negative), proves: []string{"test_new"},
			setUp: `$(sed -n '1s/^#!//p' "$(command -v pytest)") -m compileall -q --invalidation-mode unchecked-hash shop.py`,
		},
		{name: "src layout", base: move("shop.py", "src/shop/__init__.py"), change: all(replace("src/shop/__init__.py", "n * 10", "max(n, 0) * 10"), negative), proves: []string{"test_new"}},
		{name: "red base", baseRed: true, base: negative, change: fix, proves: []string{"test_new"}},
		{name: "uses chance soundly", change: all(fix, test("assert shop.price(-random.randint(1, 9)) == 0")), proves: []string{"test_new"}},
		{
			name: "other layout", settings: proof.Settings{Tests: []string{"checks/*.py"}}, proves: []string{"test_new"},
			change: all(fix, negative, move("tests/test_new.py", "checks/negative.py")),
		},

		{name: "passes anyway", change: all(fix, test("assert shop.price(5) == 50")), how: passesAnyway},
		{name: "asserts nothing", everyday: true, change: all(feature, test("shop.shout('a')")), how: noAssertion},
		{name: "asserts that it exists", change: all(feature, test("assert hasattr(shop, 'shout')")), how: survives},
		{name: "asserts that it exists, by another spelling", change: all(feature, test("assert hasattr(shop, 'sh' + 'out')")), how: survives},
		{name: "asserts that it returns", change: all(feature, test("assert shop.shout('a') is not None")), how: survives},
		{name: "passes anyway, but for a name", change: all(fix, feature, test("shop.shout('a'); assert shop.price(5) == 50")), how: survives},
		{name: "new keyword", change: all(replace("shop.py", "(n)", "(n, vat=None)"), test("shop.price(1, vat=2)")), how: noAssertion},
		{name: "expected to fail", change: all(fix, add("tests/test_new.py", "import pytest, shop\n@pytest.mark.xfail\ndef test_new():\n    assert shop.price(-1) == 0\n")), how: notRun},
		{name: "reads the source", change: all(fix, test("assert 'max' in inspect.getsource(shop.price)")), how: readsSource},
		{name: "searches the source", change: all(fix, test("assert 'max(n' in open(shop.__file__).read()")), how: passesAnyway},
		{name: "searches for the old source", change: all(fix, test("assert 'return n *' not in open(shop.__file__).read()")), how: unsteady},
		{name: "alternates", everyday: true, change: all(fix, test(count+"assert runs % 2 == 0")), how: unsteady},
		{name: "passes once", change: all(fix, test(count+"assert runs == 0")), how: unsteady},
		{name: "a coin that is lucky four times", change: all(fix, test(count+"random.seed(); assert runs not in (1, 2)")), how: unsteady},
		{name: "only a comment and a docstring", change: all(replace("shop.py", "    return", "    'Fixed.'\n    # fixed\n    return"), test("assert shop.price.__doc__")), how: nothingToShow},
	}}
}

// commandToolchain is a project in a language that the proof does not know.
func commandToolchain() toolchain {
	settings := proof.Settings{Tests: []string{"checks/*.t"}, Command: `status=0
for file; do
	if sh "$file"; then echo "<testcase name='$file'/>"; else status=1; echo "<testcase name='$file'><failure message='assertion'/></testcase>"; fi
done >"$NIGHTSHIFT_JUNIT"
exit $status`}
	fix := replace("shop/price.sh", "echo", `[ "$1" -lt 0 ] && set 0; echo`)
	test := func(n, want string) edit { return add("shop/checks/a b.t", `[ "$(sh price.sh `+n+`)" = `+want+" ]\n") }
	return toolchain{name: "command", project: files{"shop/price.sh": "echo $(($1 * 10))\n"}, trials: []trial{
		{name: "new test", everyday: true, project: "shop", settings: settings, change: all(fix, test("-1", "0")), proves: []string{"./checks/a b.t"}},
		{name: "passes anyway", everyday: true, project: "shop", settings: settings, change: all(fix, test("1", "10")), how: passesAnyway},
		{name: "no report", everyday: true, project: "shop", settings: proof.Settings{Tests: settings.Tests, Command: `sh "$@" && echo PASS`}, change: all(fix, test("-1", "0")), how: "reported no test"},
		{name: "no command", everyday: true, project: "shop", settings: proof.Settings{Tests: settings.Tests}, change: all(fix, test("-1", "0")), how: "No known test runner"},
		{
			name: "report is a pipe", everyday: true, project: "shop", change: all(fix, test("-1", "0")), how: "reported no test",
			settings: proof.Settings{Tests: settings.Tests, Command: `mkfifo "$NIGHTSHIFT_JUNIT"`},
		},
	}}
}
