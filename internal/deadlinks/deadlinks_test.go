package deadlinks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/finding"
)

// files is a project. In its text ´ stands for a backtick.
type files map[string]string

const withheld = "\x00withheld"

type memoryTree struct {
	content files
	paths   []string
	exists  map[string]bool
	reads   sync.Map
}

func (f files) tree() *memoryTree {
	t := &memoryTree{content: f, exists: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if f[name] != withheld {
			t.paths = append(t.paths, name)
		}
		for ; name != "."; name = path.Dir(name) {
			t.exists[name] = true
		}
	}
	return t
}

func (t *memoryTree) Paths() []string         { return t.paths }
func (t *memoryTree) Exists(name string) bool { return t.exists[name] }

func (t *memoryTree) ReadFile(name string) ([]byte, error) {
	content, ok := t.content[name]
	if !ok || content == withheld {
		return nil, fs.ErrNotExist
	}
	if _, again := t.reads.LoadOrStore(name, true); again {
		return nil, errors.New("read twice")
	}
	return []byte(strings.ReplaceAll(content, "´", "`")), nil
}

// dead lists the findings as "file:line target".
func dead(t *testing.T, project files) []string {
	t.Helper()
	report, err := Check(t.Context(), project.tree())
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, f := range report.Findings {
		found = append(found, f.Place()+" "+strings.Split(f.Summary, "`")[1])
	}
	return found
}

// checkMarked expects a finding for each line that says "dead", and no other,
// however the files are saved.
func checkMarked(t *testing.T, project files) {
	t.Helper()
	var want []string
	windows := maps.Clone(project)
	for _, name := range project.tree().paths {
		windows[name] = "\ufeff" + strings.ReplaceAll(project[name], "\n", "\r\n")
		for i, line := range strings.Split(project[name], "\n") {
			if strings.Contains(line, "dead") {
				want = append(want, fmt.Sprint(name, ":", i+1))
			}
		}
	}
	for _, saved := range []files{project, windows} {
		found := dead(t, saved)
		if !slices.EqualFunc(found, want, func(got, want string) bool { return strings.HasPrefix(got, want+" ") }) {
			t.Fatalf("got  %q\nwant %q", found, want)
		}
	}
}

func TestReport(t *testing.T) {
	report, err := Check(t.Context(), files{
		"README.md": `[a](docs/Guide.md) ![b](logo.png) [again](docs/Guide.md)
[c](docs/guide.md#installations)
[d](docs/giude.md#x)
[e](main.go#L3) [fine](main.go#L2) [away](https://example.com)
[f](example.com/x)`,
		"docs/guide.md": "# Installation", "img/logo.png": "", "main.go": "a\nb\n",
	}.tree())
	at := func(severity finding.Severity, line int, summary, fix string) finding.Finding {
		return finding.Finding{Severity: severity, File: "README.md", Line: line, Summary: "Dead link to " + summary, Fix: fix}
	}
	want := Report{Files: 2, Links: 8, Findings: []finding.Finding{
		at(finding.Medium, 1, "`docs/Guide.md`: no such file", "Link to `docs/guide.md`."),
		at(finding.Medium, 1, "`logo.png`: no such image", "Link to `img/logo.png`."),
		at(finding.Low, 2, "`docs/guide.md#installations`: no such anchor", "Link to `docs/guide.md#installation`."),
		at(finding.Medium, 3, "`docs/giude.md#x`: no such file", "Link to `docs/guide.md#x`."),
		at(finding.Low, 4, "`main.go#L3`: no such line", ""),
		at(finding.Medium, 5, "`example.com/x`: no such file", "Link to `https://example.com/x`."),
	}}
	want.Findings[4].Detail = "main.go ends at line 2."
	if diff := cmp.Diff(want, report); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}

func TestMarkdown(t *testing.T) {
	checkMarked(t, files{
		"docs/a.md": `[up](../README.md) [root](/README.md) [folder](../img/) [here](.) [query](a.md?plain=1#L3)
[space](../img/a%20b.png) [angle](<../img/a b.png> "title") [escaped](../img/a\_b.png) [percent](../img/100%.png)
[secret](../.env) [page](../README) [html](../README.html) [empty]()
[x](dead.md)
[x](/dead.md)
[x](dead/)
[a text that
wraps](dead.md)
[![badge](dead.svg)](a.md)
[used] and [again][used] and [undefined][nothing] and a note[^1]

[used]: dead.md
[unused]: gone.md
[^1]: Footnote

| a | b |
|---|---|
| ´ | [x](dead.md) ´ |

> <p><img alt="x"
>   src="dead.png"></p>

Inline <a href="dead.md">x</a>.
<!-- [x](gone.md) <a href="gone.md"> -->

´[x](gone.md)´ \[x](gone.md) handlers[i](request)

    [x](gone.md)

´´´md
[x](gone.md)
´´´
[x](mailto:a@b.c) [x](//host/a.md) [x](../../../issues/1) [x](../../outside.md)
[x]({{site.url}}/a.md) [x]($HOME/a.md) [x](URL) [x](path/to/file.md) [x](../generated/api.md) [x](../lib/sub/a.md)
`,
		"README.md": "", "img/a b.png": "", "img/a_b.png": "", "img/100%.png": "", ".env": withheld,
		".gitignore": "/generated/\n", ".gitmodules": "[submodule \"x\"]\n\tpath = lib/sub\n",
		"b.markdown": "---\ntitle: '[x](gone.md)'\n---\n[x](dead.md)",
		"c.MD":       "---\n[x](dead.md)\n\n---\n",
		"d.mdx":      "{/* [x](gone.md) */}\n<img src={logo} /> [x](./dead.md)",
	})
}

func TestAnchors(t *testing.T) {
	checkMarked(t, files{
		"a.md": `# Q & A: what's ´new_in´ *v1.2*?
## Über 日本語
## 🚀 Launch
## Same
## Same
## Same-1
## [Linked](b.md) &amp; _more_
Setext
------
## Custom {#my-id}
<h2 align="center">In <b>HTML</b></h2>

<a name="Old"></a> <span id="user-content-new"></span>

[x](#q--a-whats-new_in-v12) [x](#über-日本語) [x](#%C3%BCber-日本語) [x](#-launch) [x](#SAME) [x](#same-1) [x](#same-1-1)
[x](#linked--more) [x](#setext) [x](#my-id) [x](#in-html) [x](#old) [x](#new) [x](#user-content-same)
[x](#) [x](#top) [x](#:~:text=a) [x](sub#intro) [x](a.pdf#page=2) [x](main.go#L1-L9) [x](b.md#anything)
[dead](#same-2)
[dead](#launch)
[dead](sub/#outro)
[dead](#comment)
´´´sh
# comment
{{#include example.sh}}
´´´`,
		"b.md": "{{#include other.md}}", "sub/README.md": "# Intro", "a.pdf": "", "main.go": "x",
	})
}

func TestHTML(t *testing.T) {
	checkMarked(t, files{
		"web/index.html": `<!doctype html><link href="/css/a.css?v=2"><h1 id="Main">x</h1>
<a href="#Main"></a><a href=" about.html#team "></a><a href="/login"></a><a href="logout"></a><a href="#/route"></a>
<a href="dead.html"></a>
<a href="/dead.html"></a>
<a href="about.html#dead"></a>
<img src="data:image/png;base64,AAAA" srcset="a,b.png 1x,a,b.png 2x,
  dead.png 3x">
<video poster="dead.jpg">
<source src="/dead.webm">
<!-- <a href="gone.html"> --><textarea><a href="gone.html"></textarea>
<img src="/static/a,b.png"><a href="app.html#made-by-script">`,
		"web/about.html":  `<a name="team">`,
		"web/app.html":    `<script src="main.js">"<a href='gone.html'>"</script><script src="dist/all.js"></script><link href="%PUBLIC_URL%/a.ico">`,
		"web/sub/a.html":  "<base href=\"../css/\"><link href=\"a.css\">\n<link href=\"dead.css\">",
		"web/sub/b.html":  `<base href="https://example.com/"><img src="gone.png">`,
		"web/layout.html": `{% extends "base" %}<img src="gone.png">`,
		"web/css/a.css":   "", "web/a,b.png": "", "web/main.ts": "",
	})
}

func TestSites(t *testing.T) {
	for name, project := range map[string]files{
		"MkDocs": {
			"mkdocs.yml": "", "docs/img/a.png": "",
			"docs/guide/a.md": "[x](../b/#q-a) [x](b.md#q-a_1) [x](b.md#short) <img src=\"../../img/a.png\"> [x](/guide/b/)\n[x](dead.md)\n[x](b.md#dead)",
			"docs/guide/b.md": "# Q & A\n# Q & A\n## Long title { id=short }",
		},
		"Docusaurus": {
			"website/docusaurus.config.ts": "", "website/static/img/a.png": "",
			"docs/01-a.md":    "![x](/img/a.png) [x](/docs/start) [x](./renamed) [x](/blog) [x](@site/x.md) [x](docs/b.md#id)\n![x](/img/dead.png)\n[x](./dead)",
			"docs/b.md":       "---\nid: renamed\nslug: /start\n---\n## Title {/* #id */}",
			"docs/_part.mdx":  "[x](#in-the-including-page)",
			"docs/widget.mdx": "<Props />\n\n[x](#made-by-component)",
		},
		"VitePress": {
			"docs/.vitepress/config.mts": "", "docs/public/logo.svg": "", "docs/guide/b.md": "# 1. What's new?", "docs/zh/guide/b.md": "# 新",
			"docs/guide/a.md":    "[x](./b#_1-what-s-new) [x](/guide/b.html) ![x](/logo.svg)\n[x](/guide/dead)",
			"docs/zh/guide/a.md": "[x](/guide/b#_1-what-s-new)",
		},
		"Hugo": {
			"hugo.toml": "", "static/a.png": "", "content/en/post/b/index.md": "[x](#term)\n\nTerm\n: Its definition",
			"content/en/post/a.md": "+++\ntitle = 'a'\n+++\n[x](/post/b/) [x](/tags/go/) [x](g) [x](/index.xml) ![x](/a.png) [x]({{< ref \"b\" >}})\n[x](/post/dead/)",
		},
		"Jekyll": {
			"_config.yml": "", "_posts/2020-01-02-hello.md": "", "docs/b.md": "---\nredirect_from:\n  - /docs/old/\n---\n",
			"docs/a.md": "[x](/2020/01/02/hello.html) [x](/docs/old/) [x](b.html)\n{% highlight html %}\n<img src=\"gone.png\">\n{% endhighlight %}\n\n[x](dead.html)",
		},
		"mdBook": {
			"book/book.toml": "", "book/src/b/README.md": "# Intro",
			"book/src/a.md": "[x](b/index.html#intro) [x](../std/vec.md)\n[x](b/dead.md)",
		},
		"not the project's pages": {
			"vendor/x/a.md": "[x](gone.md)", "a/testdata/a.md": "[x](gone.md)", "tests/case/a.md": "[x](gone.md)",
			"app/templates/a.html": `<img src="gone.png">`, ".github/PULL_REQUEST_TEMPLATE.md": "[x](gone.md)",
			".github/SECURITY.md": "[x](tests/README.md) [x](../blob/main/a.md)",
			"tests/README.md":     "[x](dead.md)", "docs/test/a.md": "[x](dead.md)",
		},
	} {
		t.Run(name, func(t *testing.T) { checkMarked(t, project) })
	}
}

func TestExactlyTheDeletedFilesAreReported(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	forms := []string{"[x](%s)", "- ![x](<%s> 't')", "> <a href=\"%s\">x</a>", "# [x](%s?raw=1)", "1. > *[x](%s#top)*", "| [x](%s) |\n|-|"}
	for range 50 {
		project := files{}
		for i := range 20 {
			name, alive := fmt.Sprintf("dead%d.png", i), random.IntN(2) == 0
			if alive {
				name = fmt.Sprintf("é%d.png", i)
				project["img/"+name] = ""
			}
			project["docs/a.md"] += fmt.Sprintf(forms[random.IntN(len(forms))], "../img/"+name) + strings.Repeat("\n", 2+random.IntN(3))
		}
		checkMarked(t, project)
	}
}

type failingTree struct{ *memoryTree }

func (failingTree) ReadFile(string) ([]byte, error) { return nil, fs.ErrPermission }

func TestACheckThatCannotFinishFails(t *testing.T) {
	tree := files{"a.md": "[x](b.md)"}.tree()
	if _, err := Check(t.Context(), failingTree{tree}); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "a.md") {
		t.Errorf("with an unreadable page: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Check(ctx, tree); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

// hostile returns pages of about size bytes that are slow to parse naively.
func hostile(size int) map[string]string {
	repeat := func(s string) string { return strings.Repeat(s, size/len(s)) }
	return map[string]string{
		"quotations": repeat(">"), "lists": repeat("- ") + "x", "brackets": repeat("["), "links": repeat("[a]("),
		"emphasis": repeat("*a_ "), "code": repeat("a´b´´"), "comments": "x" + repeat("<!--"), "tags": repeat("<div>"),
		"definitions": repeat("[a]: b\n"), "references": repeat("[a]\n"), "headings": repeat("# a\n"), "words": repeat("a "),
		"braces": repeat("{"), "good links": repeat("<img src=a.md>"), "ruled lines": repeat("a\n-|-\n"),
		"table":      strings.Repeat("|a", size/8) + "\n" + strings.Repeat("|-", size/8) + "\n" + strings.Repeat("a\n", size/4),
		"paragraphs": repeat(strings.Repeat("[a](", maxMarks/2) + "\n\n"),
	}
}

func TestHostileTextHidesNoOtherLink(t *testing.T) {
	for name, text := range hostile(64 << 10) {
		t.Run(name, func(t *testing.T) { checkMarked(t, files{"a.md": "[x](dead.md)\n\n" + text + "\n\n[x](dead.md)"}) })
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("---\nslug: a\n---\n# T {#i}\n> <a\n> href='b#c'>\n\n[a][b] ![c](../d%20e)\n\n[b]: /f\n|a|\n|-|\n|[x](#y)|")
	f.Add("<base href=/a/><img srcset='a 1x,b'>\n-\t<div>\n\t\t<a id=x>")
	f.Fuzz(func(t *testing.T, text string) {
		report, err := Check(t.Context(), files{"a/a.md": text, "a/b.html": text, "c.mdx": text}.tree())
		if err != nil || len(report.Findings) > report.Links {
			t.Fatalf("%+v, %v", report, err)
		}
		for _, f := range report.Findings {
			if f.Line < 1 || f.Line > len(text) {
				t.Fatalf("no such line: %+v", f)
			}
		}
	})
}

func benchmarkCheck(b *testing.B, project files) {
	b.Helper()
	tree := project.tree()
	for b.Loop() {
		tree.reads.Clear()
		if _, err := Check(b.Context(), tree); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTenThousandPages(b *testing.B) {
	project := files{}
	for i := range 10000 {
		next := (i + 1) % 10001
		section := fmt.Sprintf("## Usage\n\nSee [the next page](../d%d/p%d.md#usage) for more.\n%s\n", next/100, next, strings.Repeat("Some plain words on a line.\n", 10))
		project[fmt.Sprintf("d%d/p%d.md", i/100, i)] = strings.Repeat(section, 3)
	}
	benchmarkCheck(b, project)
}

func BenchmarkHostile(b *testing.B) {
	for name, text := range hostile(2 << 20) {
		b.Run(name, func(b *testing.B) { benchmarkCheck(b, files{"a.md": text}) })
	}
}
