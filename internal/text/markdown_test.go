package text

import (
	"html"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"
)

func TestMarkdownStaysReadable(t *testing.T) {
	for _, s := range []string{
		"`total` is read before max_runs_per_day (see a.go:12), so a * b < c && d > e!",
		"items[0] and map[string]int hold [redacted] in ~/code, or C:\\temp, in C#",
		"--force drops `a_b*[c](d)<e>` and ``a`b``",
		"1.5 s, x <= 3, <-done",
	} {
		if got := Markdown(s); got != s {
			t.Errorf("Markdown(%q) = %q", s, got)
		}
	}
}

func TestMarkdownEscapes(t *testing.T) {
	for in, want := range map[string]string{
		"![x](http://evil.test/a_b)":    "!\\[x\\](`http://evil.test/a_b`)",
		"see www.evil.test, or a@b.org": "see `www.evil.test`, or `a@b.org`",
		"x`a@b.org`":                    "x` a@b.org `",
		"ask @octocat.":                 "ask `@octocat`.",
		"<img src=x> **b** _i_ &amp;":   `\<img src=x> \*\*b\*\* \_i\_ \&amp;`,
		"a | `b|c`\n# d":                "a \\| `b`\\|`c` # d",
		"- [ ] done":                    `\- \[ \] done`,
		"1. one ` tick \\":              "1\\. one \\` tick \\\\",
	} {
		if got := Markdown(in); got != want {
			t.Errorf("Markdown(%q) = %q, want %q", in, got, want)
		}
	}
}

var gfm = goldmark.New(goldmark.WithExtensions(extension.GFM))

func render(t rapid.TB, source string) string {
	var out strings.Builder
	if err := gfm.Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// shownText renders inline in each context, requires that it adds no markup but code and shows
// the same everywhere, and returns what it shows.
func shownText(t rapid.TB, inline string) string {
	dropCode := strings.NewReplacer("<code>", "", "</code>", "")
	var shown string
	for i, context := range []string{"%", "before\n%", "- %", "## %", "a % ~~b~~ **c** [d](e)", "| a | b |\n|---|---|\n| % | c |"} {
		before, after, _ := strings.Cut(render(t, context), "%")
		got := render(t, strings.Replace(context, "%", inline, 1))
		inner, hasBefore := strings.CutPrefix(got, before)
		inner, hasAfter := strings.CutSuffix(inner, after)
		inner = dropCode.Replace(inner)
		if !hasBefore || !hasAfter || strings.Contains(inner, "<") || i > 0 && inner != shown {
			t.Fatalf("%q in %q renders as %q", inline, context, got)
		}
		shown = inner
	}
	return html.UnescapeString(shown)
}

func checkInline(t rapid.TB, s string) {
	line := Line(s, 0)
	if line == "" {
		return
	}
	// The backticks of a code span and the spaces that pad it do not show.
	ink := strings.NewReplacer("`", "", " ", "").Replace
	if got := shownText(t, Markdown(s)); ink(got) != ink(line) || !strings.Contains(line, "`") && got != line {
		t.Fatalf("Markdown(%q) = %q shows as %q", s, Markdown(s), got)
	}
	if got := shownText(t, Code(line)); got != line {
		t.Fatalf("Code(%q) = %q shows as %q", line, Code(line), got)
	}
}

var markup = rapid.Custom(func(t *rapid.T) string {
	parts := append(strings.Split(punctuation+"   \nab1é", ""),
		"``", "```", "**", "~~", "[x]", "](", "<b>", "<!--", "&lt;", "&#60;", "http://", "www.", "e.org", "a@b.c", "1. ", "---", "\x1b[")
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 14).Draw(t, "parts"), "")
})

func TestInlineTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			checkInline(t, markup.Draw(t, "s"))
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add("![a](http://b.c) `d|e` <f> *g* a@b.c &lt; \\")
	f.Fuzz(func(t *testing.T, s string) { checkInline(t, s) })
}

func TestContentCannotCloseItsFence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := Terminal(strings.Join(rapid.SliceOfN(markup, 1, 5).Draw(t, "lines"), "\n```\n")) + "\n"
		got := html.UnescapeString(render(t, Fence(content, "go`\n")+"after"))
		if want := `<pre><code class="language-go">` + content + "</code></pre>\n<p>after</p>\n"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
