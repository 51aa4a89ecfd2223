package finding

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// ticks lets a raw string hold backticks, written as ´.
func ticks(s string) string { return strings.ReplaceAll(s, "´", "`") }

func briefly(findings []Finding) string {
	var lines []string
	for _, f := range findings {
		line := f.Severity.Label() + "|" + f.Place() + "|" + f.Summary
		if f.Detail != "" {
			line += "|detail=" + strings.ReplaceAll(f.Detail, "\n", "⏎")
		}
		if f.Fix != "" {
			line += "|fix=" + strings.ReplaceAll(f.Fix, "\n", "⏎")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func checkParse(t *testing.T, answer, want string) {
	t.Helper()
	answer = ticks(answer)
	for _, saved := range []string{answer, "\ufeff" + strings.ReplaceAll(answer, "\n", "\r\n"), "# Review\n\n" + answer + "\n\n"} {
		got, err := ParseText(saved)
		if diff := cmp.Diff(ticks(want), briefly(got)); err != nil || diff != "" {
			t.Errorf("ParseText(%q): error %v\n got %s\nwant %s", saved, err, briefly(got), want)
			return
		}
	}
}

func TestParseTextSpellingsOfOneFinding(t *testing.T) {
	for line := range strings.Lines(`- HIGH ´db/a.go:41´ — total is stale
* high db/a.go:41 total is stale
+ [HIGH] db/a.go:41: total is stale
1. (High) ´db/a.go:41´ - total is stale
12) **CRITICAL** **´db/a.go:41´** – total is stale
• 🔴 crit: db/a.go:41, total is stale
- 🔴 db/a.go:41 total is stale
- :red_circle: ´HIGH´ db/a.go:41—total is stale
- **HIGH:** db/a.go:41-48 total is stale
- **[High]** db/a.go:41:5: total is stale
- __HIGH__ db/a.go#L41 total is stale
- HIGH db/a.go#L41-L44 total is stale
- HIGH db/a.go (line 41) total is stale
- HIGH ´db/a.go´, lines 41-44: total is stale
- HIGH ´db/a.go´:41 total is stale
- HIGH (db/a.go:41) total is stale
- HIGH in db/a.go:41: total is stale
- HIGH [a.go:41](db/a.go) — total is stale
- HIGH [the cart](db/a.go#L41) — total is stale
- HIGH [´db/a.go:41´](https://example.com/blob/main/db/a.go#L41) — total is stale
- [ ] HIGH db/a.go:41 total is stale
- Severity: High — db/a.go:41 — total is stale
- High severity: db/a.go:41 — total is stale
- ´db/a.go:41´ — **HIGH** — total is stale
- db/a.go:41: total is stale (high)
- **HIGH db/a.go:41 — total is stale**
- HIGH db/a.go:41 — **total is stale**
    - HIGH | db/a.go:41 | total is stale
> - HIGH db/a.go:41 total is stale
HIGH db/a.go:41 total is stale
### 1. [HIGH] ´db/a.go:41´ total is stale
**Finding 3: HIGH — db/a.go:41 — total is stale**
| HIGH | ´db/a.go:41´ | total is stale |`) {
		checkParse(t, line, "HIGH|db/a.go:41|total is stale")
	}
}

func TestParseTextPlaces(t *testing.T) {
	for text, want := range map[string]string{
		"Makefile:3 x":                          "Makefile:3",
		"docker/Dockerfile.dev:3 x":             "docker/Dockerfile.dev:3",
		".github/x.yml x":                       ".github/x.yml",
		".gitignore x":                          ".gitignore",
		"bin/deploy:12 x":                       "bin/deploy:12",
		"´my docs/read me.md:3´ x":              "my docs/read me.md:3",
		"´My Notes.md´ x":                       "My Notes.md",
		"see ´docs/My Notes.md´":                "docs/My Notes.md",
		"[x](docs/a%20b.md) y":                  "docs/a b.md",
		"app/(shop)/[id]/page.tsx:7 x":          "app/(shop)/[id]/page.tsx:7",
		"pkg/__init__.py:1 x":                   "pkg/__init__.py:1",
		`C:\src\a.go:2 x`:                       `C:\src\a.go:2`,
		"/tmp/p/a.go:2 x":                       "/tmp/p/a.go:2",
		"docs/über.md:2 x":                      "docs/über.md:2",
		"the bug is in a.go.":                   "a.go",
		"on line 9 of a.go it fails":            "a.go:9",
		"config.yaml is misread at load.go:4":   "load.go:4",
		"e.g. os.Exit in v1.2 breaks main.go:8": "main.go:8",
		"e.g. this, i.e. that":                  "",
		"v1.2 and 1.2.3 at 10:30, a 3/4:1 mix":  "",
		"´os.Exit´ and os.exit and fmt.Println": "",
		"https://example.com/a.html:80 is down": "",
		"example.com:8080 and 10.0.0.1:80":      "",
		"net/http.Client and/or Node.js":        "",
		"gopkg.in/yaml.v3 and github.com/a/b":   "",
		"r.json() and ´console.log´":            "",
		"all the .go files":                     "",
		"run ´go run main.go´":                  "",
	} {
		got, err := ParseText(ticks("- LOW " + text))
		if err != nil || len(got) != 1 || got[0].Place() != want {
			t.Errorf("%q: got %s, %v; want the place %q", text, briefly(got), err, want)
		}
	}
}

func TestParseTextStructure(t *testing.T) {
	for _, c := range []struct{ name, answer, want string }{
		{"no label is low", "- the cache is never emptied", "LOW||the cache is never emptied"},
		{"synonyms", "- Warning: a\n- moderate b\n- NIT c\n- info: d", "MED||a\nMED||b\nLOW||c\nLOW||d"},
		{"first word of a sentence", "- High memory use\n- Low-level calls leak\n- info.go:3 x", "HIGH||High memory use\nLOW||Low-level calls leak\nLOW|info.go:3|x"},
		{"place within the text", "- MED a race in a.go:3 loses data", "MED|a.go:3|a race in a.go:3 loses data"},
		{"summary starts with punctuation", "- MED a.go:3 — --force is ignored", "MED|a.go:3|--force is ignored"},
		{"label further on", "- **Race** — HIGH — a.go:4\n- a.go:5 **kwargs is lost", "HIGH|a.go:4|Race — HIGH — a.go:4\nLOW|a.go:5|**kwargs is lost"},
		{"label in prose", "There is a high severity bug: it leaks.", "HIGH||There is a high severity bug: it leaks."},
		{"closing remarks", "- HIGH a.go:1 x\n## Summary\n- The code is in good shape.", "HIGH|a.go:1|x"},
		{"no summary", "- HIGH a.go:3", "HIGH|a.go:3|(no description)"},
		{"summary below", "- HIGH a.go:3\n  total is stale\n  when two run", "HIGH|a.go:3|total is stale|detail=when two run"},
		{
			"nested bullets", "- HIGH a.go:1 — x\n  - see b.go:2\n    - deeper\n  - Fix: lock first\n- LOW c.go:3 — y\nlazy line",
			"HIGH|a.go:1|x|detail=- see b.go:2⏎  - deeper|fix=lock first\nLOW|c.go:3|y|detail=lazy line",
		},
		{"a nested finding is not lost", "- LOW a.go:1 x\n  - HIGH b.go:2 y", "LOW|a.go:1|x\nHIGH|b.go:2|y"},
		{"fix after a blank line", "- HIGH a.go:1 x\n\n**Fix:** lock\n\nThat is all.", "HIGH|a.go:1|x|fix=lock"},
		{"fix in a fence", "- HIGH a.go:1 x\n  Fix:\n  ´´´\n  lock()\n  ´´´", "HIGH|a.go:1|x|fix=´´´⏎lock()⏎´´´"},
		{"fence", "- MED a.go:1 x\n´´´diff\n- HIGH b.go:2 old\n+ new\n´´´\n- LOW c.go:3 y", "MED|a.go:1|x|detail=´´´diff⏎- HIGH b.go:2 old⏎+ new⏎´´´\nLOW|c.go:3|y"},
		{"fence left open", "- MED a.go:1 x\n  ~~~\n  code\n- LOW c.go:3 y", "MED|a.go:1|x|detail=~~~⏎code\nLOW|c.go:3|y"},
		{
			"severity headings", "## 🔴 High severity issues (2)\n- a.go:1 x\n- y\n## Medium\nNone.\n## Nits\n- z\n## Other\n- MED w",
			"HIGH|a.go:1|x\nHIGH||y\nLOW||z\nMED||w",
		},
		{"severity lines", "**High**\n- a.go:1 x\n\nMedium:\n- b.go:2 y", "HIGH|a.go:1|x\nMED|b.go:2|y"},
		{
			"file headings", "### ´a.go´\n- HIGH line 4: x\n- L9 — y\n- MED b.go:2 z\n### c.go\nNo issues.",
			"HIGH|a.go:4|x\nLOW|a.go:9|y\nMED|b.go:2|z",
		},
		{"group bullets", "- **HIGH**\n  - a.go\n    - x\n      - why\n    - y\n- Security\n  - MED z", "HIGH|a.go|x|detail=- why\nHIGH|a.go|y\nMED||z"},
		{"titles under a severity", "## High\n### Stale total\nSee a.go:4.\n### Leak\nText.", "HIGH|a.go:4|Stale total|detail=See a.go:4.\nHIGH||Leak|detail=Text."},
		{"text under a severity", "## High\nThe total is stale.", "HIGH||The total is stale."},
		{
			"named fields", "## Findings\n### 1. Stale total\n- **Severity:** High\n- **File:** ´a.go´\n- **Line:** 4\n\nTwo writers.\n\n**Fix:** lock\n### 2. Leak\n**Location:** b.go:2",
			"HIGH|a.go:4|Stale total|detail=Two writers.|fix=lock\nLOW|b.go:2|Leak",
		},
		{"only fields", "Severity: High\nFile: a.go:4\nIssue: x\n\nSeverity: Low\nFile: b.go:5\nIssue: y", "HIGH|a.go:4|x\nLOW|b.go:5|y"},
		{"fields as bullets", "- Severity: High\n- File: a.go:4\n- Issue: x\n- Severity: Low\n- Issue: y", "HIGH|a.go:4|x\nLOW||y"},
		{"plain lines", "Here is my review.\nHIGH: a.go:1 x\nb.go:2: y\n\nHope this helps.", "HIGH|a.go:1|x\nLOW|b.go:2|y"},
		{"wrapped prose", "The total is read early\nat a.go:4, so it is stale.", "LOW|a.go:4|The total is read early at a.go:4, so it is stale."},
		{"prose that is no finding", "## High-level view\nLow coupling, as in a.go.\n\n- MED x", "MED||x"},
		{
			"table", "| # | Severity | File | Line | Kind | Issue | Fix |\n|--|--|--|--|--|--|--|\n| 1 | High | ´a.go´ | 4 | race | a \\| b | lock |\n| 2 | Low | b.go:2 | | | y | |",
			"HIGH|a.go:4|a | b|detail=race|fix=lock\nLOW|b.go:2|y",
		},
		{"counts", "| Severity | Count |\n|--|--|\n| High | 1 |\n\n- High: 1\n- Low: none\n\n---\n- HIGH a.go:1 x", "HIGH|a.go:1|x"},
		{"labelled after no findings", "No findings.\n- checked auth\n- LOW a.go:1 x", "LOW|a.go:1|x"},
		{"one clean section", "## Security\nNo issues found.\n## Bugs\n- total is stale", "LOW||total is stale"},
		{"narrowed verdict", "No critical issues.\n- x is unused", "LOW||x is unused"},
		{"verdict with an exception", "No findings except that a.go:3 leaks.", "LOW|a.go:3|No findings except that a.go:3 leaks."},
		{"starts like a verdict", "- No issues are logged on failure", "LOW||No issues are logged on failure"},
		{"a partial excuse", "I could not read b.bin.\n\n- HIGH a.go:1 x", "HIGH|a.go:1|x"},
	} {
		t.Run(c.name, func(t *testing.T) { checkParse(t, c.answer, c.want) })
	}
}

func TestParseTextClean(t *testing.T) {
	for _, answer := range []string{
		"No findings.", "no findings", "- No findings.", "**No findings.**", "✅ No issues found!", "´No findings.´",
		"## Findings\nNone.", "Nothing to report.", "I read every file and found no problems.",
		"I reviewed the change.\nNo findings.", "I didn't find any security issues in this project.",
		"No findings.\n\nI checked:\n- auth\n- a.go:3, which locks first", "No findings.\n- auth is fine",
		"I checked:\n- auth\n- the cart\n\nNo findings.", "No findings. I could not run the tests.",
		"- a.go — no issues\n- b.go: none",
	} {
		checkParse(t, answer, "")
	}
}

func TestParseTextUnusable(t *testing.T) {
	for _, answer := range []string{
		"", " \n", "Done.", "-", "{}", "# Review", "I could not read the files", "No findings yet",
		"You've hit your usage limit. Try again at 4am.", "Warning: usage limit reached", "I will start with main.go.",
		"No findings. I was unable to access the repository.", "I couldn't read anything:\n- permission denied",
		`If all is well, say "No findings."`, "```\n- HIGH a.go:1 x\n```", "Files:\n- a.go\n- b.go",
		strings.Repeat("- x\n", maxFindings+1), "- x" + strings.Repeat(" ", maxAnswerBytes),
	} {
		if got, err := ParseText(answer); !errors.Is(err, ErrUnusable) || got != nil {
			t.Errorf("ParseText(%.60q) = %.200s, %v; want ErrUnusable", answer, briefly(got), err)
		}
	}
}

func TestParseTextKeepsTheRestOfALongSummary(t *testing.T) {
	long := strings.Repeat("wörd ", 100) + "end"
	got, err := ParseText("- HIGH a.go:1 " + long)
	if err != nil || !strings.HasSuffix(got[0].Summary, cutMark) || got[0].Detail != long {
		t.Errorf("got %s, %v", briefly(got), err)
	}
}

func TestParseTextReadsBackWhatWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 200 {
		var want []Finding
		lines := []string{pick("", "Here is the review:\n", "## Findings\n\n")}
		for range 1 + random.IntN(5) {
			f := Finding{
				Severity: Severity(1 + random.IntN(3)),
				File:     pick("a.go", "Makefile", ".github/ci.yml", "src/b_c.test.ts"),
				Line:     1 + random.IntN(999),
				Summary:  pick("calls os.Exit, e.g. in v1.2", "`x` is nil", "no error is returned", "low is above high"),
				Detail:   pick("", "- see other.go:3", "It fails."),
			}
			want = append(want, f)
			lines = append(lines, fmt.Sprintf(pick("- ", "* ", "1. ")+pick("%s", "[%s]", "**%s**")+pick(" %s", " `%s`")+pick(" — ", ": ")+"%s\n   %s\n",
				f.Severity.Label(), f.Place(), f.Summary, f.Detail))
		}
		answer := strings.Join(lines, "")
		got, err := ParseText(answer)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%s\nerror %v (-want +got):\n%s", answer, err, diff)
		}
	}
}

func FuzzParseText(f *testing.F) {
	f.Add("## High\n- `a b.go:1` x\n  - Fix: y\n```\n- z\n```\n| File | Line |\n| [a](b.go#L2) | 3 |\nNo findings.")
	f.Add("**Severity:** low\nIn a.go (line 4): é")
	f.Fuzz(func(t *testing.T, answer string) {
		findings, err := ParseText(answer)
		if err != nil && (!errors.Is(err, ErrUnusable) || findings != nil) {
			t.Fatalf("got %v with %v", findings, err)
		}
		for _, f := range findings {
			length := utf8.RuneCountInString(f.Summary)
			if f.Severity < Low || f.Severity > High || f.Line < 0 || length == 0 || length > maxSummaryRunes+1 ||
				!utf8.ValidString(f.File+f.Summary+f.Detail+f.Fix) {
				t.Fatalf("malformed finding %+v", f)
			}
		}
	})
}

func BenchmarkParseText(b *testing.B) {
	for name, unit := range map[string]string{
		"findings": "- HIGH `a.go:1` — x\n" + strings.Repeat("  some words of detail on a line\n", 40),
		"bullets":  "- x\n",
		"brackets": strings.Repeat("[a](`", 700) + "\n",
		"one line": "a.",
	} {
		for _, size := range []int{maxAnswerBytes / 8, maxAnswerBytes} {
			answer := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					_, _ = ParseText(answer)
				}
			})
		}
	}
}
