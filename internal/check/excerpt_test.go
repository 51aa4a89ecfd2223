package check

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func excerptOf(tb testing.TB, log string) string {
	tb.Helper()
	found, err := summarize(strings.NewReader(log), maxExcerpt)
	if err != nil {
		tb.Fatal(err)
	}
	if len(found.text) > maxExcerpt || strings.ContainsAny(found.text, "\x1b\r\x00") || !utf8.ValidString(found.text) {
		tb.Errorf("the excerpt is not %d bytes of plain text: %q", maxExcerpt, found.text)
	}
	return found.text
}

// chatter is what a talkative program logs while its tests pass.
func chatter(lines int) string {
	var log strings.Builder
	for i := range lines {
		fmt.Fprintf(&log, "12:00:00 request %d gave error 404, as expected\n", i)
	}
	return log.String()
}

// The logs in testdata are the tools' real output. In each, the tests named "quiet" pass.
func TestRealOutput(t *testing.T) {
	for name, parts := range map[string][]string{
		"go":          {"cart_test.go:15: got 3, want 4", "--- FAIL: TestTotal/negative"},
		"go-panic":    {"panic: assignment to entry in nil map", "/shop/cart_test.go:15"},
		"go-build":    {"cart.go:2:27: undefined: price"},
		"node-tap":    {"not ok 13 - total", "3 !== 4", "cart.test.js:14:26"},
		"node-spec":   {"✖ total", "3 !== 4", "cart.test.js:14:26"},
		"jest":        {"● total", `-   "total": 4,`, "> 14 |", "cart.test.js:14:21"},
		"vitest":      {"cart.test.js > total", `+   "total": 3,`, "cart.test.js:15:21"},
		"pytest":      {"_ test_total _", "total = 3", "E       assert 3 == 4", "test_cart.py:15"},
		"tsc":         {"cart.ts(1,7): error TS2322", "cart.ts(3,4): error TS2322"},
		"tsc-pretty":  {"cart.ts:1:7 - error TS2322", "The expected type comes from"},
		"cargo":       {"panicked at src/lib.rs:13:20", "left: 3", "right: 4"},
		"cargo-build": {"error[E0308]", "--> src/lib.rs:2:5", "expected `i32`, found `&str`"},
	} {
		t.Run(name, func(t *testing.T) {
			log, err := os.ReadFile("testdata/" + name + ".log")
			if err != nil {
				t.Fatal(err)
			}
			alone := excerptOf(t, string(log))
			wantParts(t, alone, parts...)
			for _, noise := range []string{"Quiet", "✓", "✔", "- quiet", "quiet1", "node:internal", "/rustc/", "testing.tRunner", "Compiling"} {
				if strings.Contains(alone, noise) {
					t.Errorf("%q is in:\n%s", noise, alone)
				}
			}
			wantParts(t, excerptOf(t, chatter(500)+string(log)+chatter(500)), parts...)
		})
	}
}

func TestOneLongFailureLeavesRoomForTheNext(t *testing.T) {
	wantParts(t, excerptOf(t, "--- FAIL: TestA\n"+chatter(500)+"--- FAIL: TestB\n"+chatter(500)+"2 failed"), "TestA", "TestB", gap, "2 failed")
}

func TestAnUnknownTool(t *testing.T) {
	steps := strings.ReplaceAll(chatter(500), "error", "status")
	wantParts(t, excerptOf(t, steps+"Exception in Cart\n  at line 5\n"+steps+"the end"), "Exception in Cart\n  at line 5", "the end")
	wantParts(t, excerptOf(t, steps+"npm error code 1"), "request 400", "request 499", "npm error")
}

func TestOddLines(t *testing.T) {
	wantEqual(t, excerptOf(t, "10%\r50%\rdone\r\n\n\n\x1b[31mred\x1b[0m"), "done\n\nred")
	wantEqual(t, excerptOf(t, strings.Repeat("é", 1<<20)+"\nnext"), strings.Repeat("é", maxLine/2)+"…\nnext")
	wantEqual(t, strings.Count(excerptOf(t, strings.Repeat("retry\n", 5000)), "retry"), maxRepeats+1)
}

func TestAnExcerptIsBounded(t *testing.T) {
	pieces := []string{"--- FAIL: T\n", "ok  \tx\n", "ok 1\n  ---\n", "  ...\n", "error\n", "\n", "\xff", "\x1b[", strings.Repeat("é", 300), chatter(12)}
	rapid.Check(t, func(rt *rapid.T) {
		excerptOf(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 40, 150).Draw(rt, "log"), ""))
	})
}

func FuzzExcerpt(f *testing.F) {
	f.Add("not ok 1\n  ---\n\x1b[31m\r\n")
	f.Fuzz(func(t *testing.T, log string) { excerptOf(t, strings.Repeat(log, 20)) })
}

func BenchmarkExcerpt(b *testing.B) {
	log := chatter(100_000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		excerptOf(b, log)
	}
}
