package deadlinks

import (
	"bytes"
	"html"
	"path"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	// Code that a generator sets apart, where Markdown sees plain text.
	generatorCode = lazyRegexp(`(?s)\{%-? *(?:highlight|comment)\b.*?(?:\{%-? *end(?:highlight|comment) *-?%\}|\z)|\{/\*.*?(?:\*/\}|\z)`)
	// A line from which a generator makes anchors: a tab, a term, a component, or text pulled in from elsewhere.
	directive = lazyRegexp(`^(?:=== "|: |\{\{[#<%]|\{%|-+8<-+|::: +\w+\.\w|<!-- *@include|<[A-Z][a-z]|\{!|` + "```+" + `\{(?:include|eval-rst)|!include)`)
)

func (p *page) readMarkdown(source string) {
	markdown := []byte(source)
	if containsAny(source, "{%", "{/*") {
		markdown = []byte(generatorCode().ReplaceAllStringFunc(source, blank))
	}
	document, complete := parseMarkdown(markdown)
	p.openEnded = !complete
	reader := markdownReader{page: p, source: markdown, definitions: map[string]*ast.LinkReferenceDefinition{}}
	_ = ast.Walk(document, reader.visit) // visit never fails
	for _, use := range reader.uses {
		if definition := reader.definitions[use.label]; definition != nil {
			reader.addLink(definition.Destination, definition.Pos(), use.image)
			delete(reader.definitions, use.label)
		}
	}
	offset, code := 0, reader.fenced
	for line := range strings.Lines(source) {
		for len(code) > 0 && code[0].Stop <= offset {
			code = code[1:]
		}
		if offset += len(line); len(code) == 0 || offset <= code[0].Start {
			p.readExtensions(line)
		}
	}
}

// readExtensions reads what a line outside code means to a generator.
func (p *page) readExtensions(line string) {
	p.anchors.addDeclared(line)
	if start := strings.TrimSpace(line); start != "" && util.IsPunct(start[0]) && directive().MatchString(start) {
		p.openEnded = true
	}
}

type markdownReader struct {
	*page
	source      []byte
	definitions map[string]*ast.LinkReferenceDefinition
	uses        []referenceUse
	fenced      []text.Segment // the content of each code block
}

type referenceUse struct {
	label string
	image bool
}

func (r *markdownReader) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	switch n := node.(type) {
	case *ast.Heading:
		title := r.plainText(n)
		r.anchors.addHeading(title)
		// The title is for a plugin or a template to fill in.
		if strings.Contains(title, "{{") || strings.TrimSpace(title) == "" && bytes.HasPrefix(n.Lines().Value(r.source), []byte("<!--")) {
			r.openEnded = true
		}
	case *ast.Link:
		r.readLink(n, n.Destination, n.Reference, false)
	case *ast.Image:
		r.readLink(n, n.Destination, n.Reference, true)
	case *ast.LinkReferenceDefinition:
		label := util.ToLinkReference(n.Label)
		if r.definitions[label] == nil && !strings.HasPrefix(label, "^") { // else a footnote
			r.definitions[label] = n
		}
	case *ast.FencedCodeBlock:
		if lines := n.Lines(); lines.Len() > 0 {
			r.fenced = append(r.fenced, text.NewSegment(lines.At(0).Start, lines.At(lines.Len()-1).Stop))
		}
	case *ast.RawHTML:
		r.readMarkup(n.Segments.Sliced(0, n.Segments.Len()))
	case *ast.HTMLBlock:
		lines := n.Lines().Sliced(0, n.Lines().Len())
		if n.HasClosure() {
			lines = append(lines, n.ClosureLine)
		}
		r.readMarkup(lines)
	}
	return ast.WalkContinue, nil
}

func (r *markdownReader) readLink(n ast.Node, target []byte, reference *ast.ReferenceLink, image bool) {
	if reference != nil {
		r.uses = append(r.uses, referenceUse{util.ToLinkReference(reference.Value), image})
		return
	}
	start := max(n.Pos(), 0)
	if start > 0 && util.IsAlphaNumeric(r.source[start-1]) && path.Ext(string(target)) == "" && !bytes.ContainsAny(target, "/#") {
		return // handlers[i](x), in prose or in a formula
	}
	r.addLink(target, start, image)
}

// addLink notes a link that starts at offset. Its target may be lines later.
func (r *markdownReader) addLink(target []byte, offset int, image bool) {
	offset += max(bytes.Index(r.source[offset:min(offset+maxTargetBytes, len(r.source))], target), 0)
	r.links = append(r.links, link{target: unescape(target), offset: offset, image: image})
}

func (r *markdownReader) readMarkup(lines []text.Segment) {
	if len(lines) == 0 {
		return
	}
	// What lies between the lines, such as the > of a quotation, is no markup.
	start := lines[0].Start
	markup := []byte(blank(string(r.source[start:lines[len(lines)-1].Stop])))
	for _, line := range lines {
		copy(markup[line.Start-start:], r.source[line.Start:line.Stop])
	}
	r.readHTML(string(markup), start)
}

// plainText is what a browser shows of a heading.
func (r *markdownReader) plainText(parent ast.Node) string {
	var out strings.Builder
	_ = ast.Walk(parent, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if !entering || node.Kind() == ast.KindImage {
			return ast.WalkSkipChildren, nil
		}
		switch n := node.(type) {
		case *ast.Text:
			if n.IsRaw() {
				out.Write(n.Value(r.source))
			} else {
				out.WriteString(unescape(n.Value(r.source)))
			}
		case *ast.AutoLink:
			out.Write(n.Label(r.source))
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}

func unescape(s []byte) string { return html.UnescapeString(string(util.UnescapePunctuations(s))) }
