package deadlinks

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// page is what one Markdown or HTML file links to, and can be linked to by.
type page struct {
	name    string
	html    bool
	links   []link
	anchors anchors
	base    string   // the href of <base>
	aliases []string // addresses that the front matter gives the page
	// generated is set if the text shows that a generator or a template engine
	// makes the real page from it.
	generated bool
	// openEnded is set if the real page may have anchors that are not in the file.
	openEnded bool
}

type link struct {
	target string
	offset int // in the page's text
	line   int
	image  bool
}

func parsePage(name, source string) *page {
	p := &page{name: name, html: isHTML(name), generated: path.Ext(name) == ".mdx"}
	source = p.takeFrontMatter(source)
	if p.html {
		p.readHTMLPage(source)
	} else {
		p.readMarkdown(source)
	}
	slices.SortStableFunc(p.links, func(a, b link) int { return a.offset - b.offset })
	line, counted := 1, 0
	for i, l := range p.links {
		line += strings.Count(source[counted:l.offset], "\n")
		p.links[i].line, counted = line, l.offset
	}
	return p
}

var (
	frontMatterKey = lazyRegexp(`^["']?[\w-]+["']? *[:=]`)
	addressKey     = lazyRegexp(`^(?:id|slug|url|path|permalink|alias|aliases|redirect_from|redirects) *[:=]`)
	addressValue   = lazyRegexp(`[^\s"',\[\]]+`)
)

// takeFrontMatter notes the page's other addresses, and blanks out the front matter.
func (p *page) takeFrontMatter(source string) string {
	mark, rest, _ := strings.Cut(source, "\n")
	if mark = strings.TrimSpace(mark); mark != "---" && mark != "+++" {
		return source
	}
	matter, _, closed := strings.Cut("\n"+rest, "\n"+mark)
	lines := strings.Split(matter, "\n")
	if !closed || strings.TrimSpace(matter) != "" && !slices.ContainsFunc(lines, frontMatterKey().MatchString) {
		return source // a rule, with text below it
	}
	inAddress := false
	for _, line := range lines {
		if frontMatterKey().MatchString(line) {
			key := addressKey().FindString(line)
			inAddress, line = key != "", line[len(key):]
		}
		if inAddress {
			p.aliases = append(p.aliases, addressValue().FindAllString(line, -1)...)
		}
	}
	p.generated = true
	end := len(source) - len(rest) + len(matter) + len(mark)
	return blank(source[:end]) + source[end:]
}

// blank returns as many spaces as s has bytes, on the same lines.
func blank(s string) string {
	spaces := []byte(s)
	for i, c := range spaces {
		if c != '\n' {
			spaces[i] = ' '
		}
	}
	return string(spaces)
}

func isMarkdown(name string) bool { return hasExtension(name, ".md", ".markdown", ".mdx") }

func isHTML(name string) bool { return hasExtension(name, ".html", ".htm") }

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
