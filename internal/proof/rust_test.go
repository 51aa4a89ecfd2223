package proof_test

func rustProject() files {
	return files{
		"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs": `pub fn price(n: i32) -> i32 {
    n * 10
}

/// The tests.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one() {
        assert_eq!(price(1), 10, "wrong");
        for (n, want) in [(2, 20), (3, 30)] {
            assert!(price(n) == want);
        }
    }
}
`,
	}
}

func rustToolchain() toolchain {
	fix := replace("src/lib.rs", "n * 10", "n.max(0) * 10")
	feature := replace("src/lib.rs", "/// The", "pub fn tax(n: i32) -> i32 {\n    n / 5\n}\n\n/// The")
	test := func(body string) edit {
		return replace("src/lib.rs", "    #[test]\n", "    #[test]\n    fn new() {\n        "+body+"\n    }\n\n    #[test]\n")
	}
	negative := test("assert_eq!(price(-1), 0);")
	member := all(move("Cargo.toml", "crates/shop/Cargo.toml"), move("src/lib.rs", "crates/shop/src/lib.rs"), add("Cargo.toml", "[workspace]\nmembers = [\"crates/shop\"]\n"))
	return toolchain{name: "rust", needs: []string{"cargo"}, project: rustProject(), trials: []trial{
		{name: "inline test", everyday: true, change: all(fix, negative), proves: []string{"tests::new"}, how: failsWithout},
		{name: "already built", setUp: "cargo test", change: all(fix, negative), proves: []string{"tests::new"}},
		{name: "new row", change: all(fix, replace("src/lib.rs", "(3, 30)", "(3, 30), (-1, 0)")), proves: []string{"tests::one"}},
		{name: "integration test", change: all(fix, add("tests/api.rs", "#[test]\nfn negative() { assert_eq!(shop::price(-1), 0); }\n")), proves: []string{"negative"}},
		{
			name: "test from a macro", change: all(fix, add("tests/api.rs", "case!(negative, -1);\n")), proves: []string{"negative"},
			base: add("tests/api.rs", "macro_rules! case {\n    ($name:ident, $n:expr) => {\n        #[test]\n        fn $name() { assert_eq!(shop::price($n), 0); }\n    };\n}\ncase!(zero, 0);\n"),
		},
		{
			name: "nested module", proves: []string{"fee::tests::is_two"}, how: failsWithout,
			base:   add("src/lib.rs", "pub mod fee {\n    pub fn fee() -> i32 { 1 }\n}\n"),
			change: replace("src/lib.rs", "{ 1 }\n", "{ 2 }\n    #[cfg(test)]\n    mod tests {\n        #[test]\n        fn is_two() { assert_eq!(super::fee(), 2); }\n    }\n"),
		},
		{
			name: "workspace", base: member, proves: []string{"negative"},
			change: all(replace("crates/shop/src/lib.rs", "n * 10", "n.max(0) * 10"), add("crates/shop/tests/api.rs", "#[test]\nfn negative() { assert_eq!(shop::price(-1), 0); }\n")),
		},
		{name: "new function", change: all(feature, test("assert_eq!(tax(10), 2);")), proves: []string{"tests::new"}, how: killsMutant},
		{name: "red base", baseRed: true, base: negative, change: fix, proves: []string{"tests::new"}},

		{name: "passes anyway", change: all(fix, test("assert_eq!(price(5), 50);")), how: passesAnyway},
		{name: "asserts nothing", change: all(feature, test("tax(1);")), how: noAssertion},
		{name: "asserts nothing of the new code", change: all(feature, test("tax(1); assert_eq!(price(1), 10);")), how: survives},
		{name: "passes anyway, but does not build", change: all(fix, feature, test("tax(1); assert_eq!(price(5), 50);")), how: survives},
		{name: "ignored", change: all(fix, negative, replace("src/lib.rs", "    fn new", "    #[ignore]\n    fn new")), how: notRun},
		{name: "reads the source", change: all(fix, test(`assert!(include_str!("lib.rs").len() > 300);`)), how: readsSource},
		{name: "only a test", everyday: true, change: test("assert_eq!(price(5), 50);"), how: nothingToShow},
	}}
}
