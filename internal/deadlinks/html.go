package deadlinks

import (
	"strings"

	"golang.org/x/net/html"
)

var templateInheritance = lazyRegexp(`\{[{%]-? *(?:extends|block|define|template)\b|<\?php|\bxmlns:th=`)

func (p *page) readHTMLPage(source string) {
	if containsAny(source, "{{", "{%", "<%", "<?php", "xmlns:th=") {
		p.generated, p.openEnded = true, true
		if templateInheritance().MatchString(source) {
			return // served at whatever address the program chooses
		}
	}
	p.readHTML(source, 0)
}

// readHTML reads markup that starts at offset in the page.
func (p *page) readHTML(markup string, offset int) {
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for start, end := 0, 0; ; start = end {
		kind := tokens.Next()
		end += len(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			return
		case html.StartTagToken, html.SelfClosingTagToken:
			p.readTag(tokens.Token(), markup[start:end], offset+start)
		default:
		}
	}
}

func (p *page) readTag(tag html.Token, raw string, offset int) {
	p.openEnded = p.openEnded || tag.Data == "script"
	searched := 0
	add := func(target string, image bool) {
		// A tag may span lines. A target that is escaped is not found as written.
		if i := strings.Index(raw[searched:min(searched+maxTargetBytes, len(raw))], target); i >= 0 {
			searched += i
		}
		p.links = append(p.links, link{target: target, offset: offset + searched, image: image})
	}
	for _, attr := range tag.Attr {
		switch {
		case attr.Key == "id", attr.Key == "name" && tag.Data != "meta":
			p.anchors.add(attr.Val)
		case !loadsAddresses(tag.Data):
		case attr.Key == "href" && tag.Data == "base":
			p.base = attr.Val
		case attr.Key == "href":
			add(attr.Val, false)
		case attr.Key == "src", attr.Key == "poster":
			add(attr.Val, tag.Data == "img" || attr.Key == "poster")
		case attr.Key == "srcset":
			for _, target := range srcsetTargets(attr.Val) {
				add(target, true)
			}
		}
	}
}

func loadsAddresses(tag string) bool {
	switch tag {
	case "a", "area", "audio", "base", "embed", "frame", "iframe", "img", "link", "script", "source", "track", "video":
		return true
	}
	return false
}

// srcsetTargets returns the URLs of a list like "a.png 1x, b.png 2x". A URL may
// hold commas, but does not end in one.
func srcsetTargets(srcset string) []string {
	if containsAny(srcset, "{", "<") {
		return nil
	}
	var targets []string
	wantTarget := true
	for word := range strings.FieldsSeq(srcset) {
		if !wantTarget {
			_, word, wantTarget = strings.Cut(word, ",")
		}
		if wantTarget && word != "" {
			wantTarget = strings.HasSuffix(word, ",")
			targets = append(targets, strings.Trim(word, ","))
		}
	}
	return targets
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
