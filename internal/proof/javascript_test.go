package proof_test

import "fmt"

func javascriptProject() files {
	return files{
		"package.json": `{"name": "shop", "version": "1.0.0", "scripts": {"test": "npm run unit", "unit": "jest", "start": "node ."}}`,
		"shop.js":      "exports.price = (n) => n * 10;\n",
		"shop.test.js": `const { price } = require('./shop');

describe('price', () => {
  it('is ten for one', async () => {
    const got = price(1);
    expect(got).toBe(10);
    expect([price(2)]).toEqual([20]);
  });

  it.each([
    [3, 30],
    [4, 40],
  ])('of %d', (n, want) => {
    expect(price(n)).toBe(want);
  });
});
`,
	}
}

// javascriptToolchains puts the same changes to every runner.
func javascriptToolchains() []toolchain {
	var chains []toolchain
	for _, runner := range []struct{ name, script, header, equal, file string }{
		{"node", "node --test", "const { test } = require('node:test');", "assert.equal", "shop.test.js"},
		{"jest", "jest --coverage", "const equal = (a, b) => { expect(a).toBe(b); };", "equal", "shop.test.js"},
		{"vitest", "vitest", "import { test } from 'vitest'; import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);", "assert.equal", "shop.test.mjs"},
		{"mocha", "mocha --ui tdd '*.test.js'", "", "assert.equal", "shop.test.js"},
		{"bun", "bun test", "import { test, expect } from 'bun:test'; const equal = (a, b) => { expect(a).toBe(b); };", "equal", "shop.test.js"},
		{"ava", "ava", "const test = require('ava');", "t.is", "shop.test.js"},
		{"tape", "tape *.test.js", "const test = require('tape');", "t.equal", "shop.test.js"},
	} {
		parameter := ""
		if runner.equal[0] == 't' {
			parameter = "t"
		}
		define := func(callee, title, body string) edit {
			return add(runner.file, fmt.Sprintf("%s('%s', async (%s) => {\n  %s;\n});\n", callee, title, parameter, body))
		}
		equal := func(got, want string) string { return runner.equal + "(" + got + ", " + want + ")" }
		test := func(body string) edit { return define("test", "is (new)", body) }
		fix := replace("shop.js", "n * 10", "Math.max(n, 0) * 10")
		feature := add("shop.js", "exports.shout = (s) => s.toUpperCase();\n")
		negative := test(equal("shop.price(-1)", "0"))
		chain := toolchain{name: runner.name, needs: []string{"node", "npm:" + runner.name}, trials: []trial{
			{name: "new test", everyday: runner.name == "node", change: all(fix, negative), proves: []string{"is (new)"}, how: failsWithout},
			{name: "new function", change: all(feature, test(equal("shop.shout('a')", "'A'"))), proves: []string{"is (new)"}, how: killsMutant},
			{name: "passes anyway", change: all(fix, test(equal("shop.price(5)", "50"))), how: passesAnyway},
			{name: "asserts that it exists", everyday: runner.name == "node", change: all(feature, test(equal("typeof shop.shout", "'function'"))), how: survives},
			{name: "skipped", change: all(fix, define("test.skip", "is (new)", equal("shop.price(-1)", "0"))), how: notRun},
			{
				name: "mutants only crash", how: survives,
				change: all(add("shop.js", "exports.first = (s) => { s[0].length; };\n"), test("shop.first(['a']); "+equal("shop.price(1)", "10"))),
			},
		}}
		chain.project = apply(files{
			"package.json": `{"scripts": {"test": "` + runner.script + `"}}`,
			"shop.js":      "exports.price = (n) => n * 10;\n",
			runner.file:    runner.header + "\nconst assert = require('node:assert');\nconst shop = require('./shop.js');\n",
		}, define("test", "is old", equal("shop.price(1)", "10")))
		if runner.name == "node" {
			chain.needs = []string{"node"}
			chain.trials = append(chain.trials,
				trial{
					name: "required in place", everyday: true, proves: []string{"inline"}, how: killsMutant,
					change: all(feature, add("shout.test.js", `require("node:test")("inline",()=>{require("assert").equal(require("./shop").shout("a"),"A")})`)),
				},
				trial{name: "red base", baseRed: true, base: negative, change: fix, proves: []string{"is (new)"}},
				trial{name: "asserts nothing", change: all(feature, test("shop.shout('a')")), how: noAssertion},
				trial{name: "reads the source", change: all(fix, test("assert(shop.price.toString().includes('max'))")), how: readsSource},
				trial{name: "prints a failure", change: all(fix, test("if (shop.price(-1)) console.log('not ok 2 - is (new)')")), how: passesAnyway},
				trial{name: "plain script", change: all(fix, add("test/plain.js", "const assert = require('assert');\nassert.equal(require('../shop').price(-1), 0);\n")), proves: []string{"test/plain.js"}},
				trial{name: "passes anyway, but for a name", change: all(fix, feature, test("shop.shout('a'); assert.equal(shop.price(5), 50)")), how: survives},
				trial{name: "types checked afterwards", base: replace("package.json", "node --test", "node shop.test.js && tsc -p nothing"), change: all(fix, negative), proves: []string{"is (new)"}},
				trial{name: "subtest", change: all(fix, add(runner.file, "test('a', async (t) => {\n  await t.test('b', () => assert.equal(shop.price(-1), 0));\n});\n")), proves: []string{"a > b"}},
			)
		}
		chains = append(chains, chain)
	}
	return append(chains, jestLayouts(), typescript())
}

func jestLayouts() toolchain {
	fix := replace("shop.js", "n * 10", "Math.max(n, 0) * 10")
	row := replace("shop.test.js", "[4, 40],", "[4, 40], [-1, 0],")
	return toolchain{name: "jest", needs: []string{"node", "npm:jest"}, project: javascriptProject(), trials: []trial{
		{name: "new row", change: all(fix, row), proves: []string{"price > of -1"}},
		{
			name: "workspace", proves: []string{"price > of -1"},
			base:   all(move("shop.js", "packages/a/shop.js"), move("shop.test.js", "packages/a/shop.test.js"), add("packages/a/package.json", `{"name": "a"}`)),
			change: all(replace("packages/a/shop.js", "n * 10", "Math.max(n, 0) * 10"), replace("packages/a/shop.test.js", "[4, 40],", "[4, 40], [-1, 0],")),
		},
	}}
}

func typescript() toolchain {
	fix := replace("src/shop.ts", "n * 10", "Math.max(n, 0) * 10")
	test := func(name, module, call string) edit {
		return add(name, "import { test } from 'node:test';\nimport assert from 'node:assert';\nimport * as shop from '"+module+"';\ntest('new', () => assert.equal(shop."+call+", 0));\n")
	}
	const build = "tsc --module es2022 --types node --noCheck --outDir dist src/shop.ts"
	return toolchain{name: "typescript", needs: []string{"node", "npm:tsc"}, project: files{
		"package.json": `{"type": "module", "scripts": {"build": "` + build + `", "test": "node --import tsx --test"}}`,
		"src/shop.ts":  "export function price(n: number): number {\n  return n * 10;\n}\n",
	}, trials: []trial{
		{name: "loader", change: all(fix, test("shop.test.ts", "./src/shop.ts", "price(-1)")), proves: []string{"new"}, how: failsWithout},
		{
			name: "new function", proves: []string{"new"}, how: killsMutant,
			change: all(add("src/shop.ts", "export function size<T>(a: T[]): number {\n  return a.length;\n}\n"), test("shop.test.ts", "./src/shop.ts", "size([])")),
		},
		{name: "built into dist", setUp: "node_modules/.bin/" + build, change: all(fix, test("shop.test.js", "./dist/shop.js", "price(-1)")), proves: []string{"new"}, how: failsWithout},
	}}
}
