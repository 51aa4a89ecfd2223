package deadlinks

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"nightshift/internal/finding"
	"nightshift/internal/text"
)

// deadLink is a finding whose fix has yet to be looked for.
type deadLink struct {
	finding.Finding
	near func() string // a like target that works, or ""
}

// checkPage returns the page's dead links, and how many links it followed.
func (p *project) checkPage(ctx context.Context, from *page) (dead []deadLink, followed int) {
	type mention struct {
		target string
		line   int
	}
	reported := map[mention]bool{}
	for _, l := range from.links {
		to, ok := parseAddress(l.target)
		if ok && from.base != "" {
			to, ok = to.rebase(from.base)
		}
		if !ok || ctx.Err() != nil {
			continue
		}
		followed++
		if d, isDead := p.checkLink(from, l, to); isDead && !reported[mention{l.target, l.line}] {
			reported[mention{l.target, l.line}] = true
			dead = append(dead, d)
		}
	}
	return dead, followed
}

func (p *project) checkLink(from *page, l link, to address) (deadLink, bool) {
	dead := func(severity finding.Severity, missing string, near func() string) deadLink {
		summary := fmt.Sprintf("Dead link to `%s`: no such %s", text.Line(l.target, 200), missing)
		return deadLink{finding.Finding{Severity: severity, File: from.name, Line: l.line, Summary: summary}, near}
	}
	switch at := p.resolve(from, to); {
	case at.missing:
		missing := "file"
		if l.image {
			missing = "image"
		}
		return dead(finding.Medium, missing, func() string { return p.nearFile(from, to, at.name) }), true
	case at.name == "" || l.image || isBuiltIn(to.fragment):
	case lineAnchor().MatchString(to.fragment):
		if last := p.lastLine(at.name); last > 0 && firstLineOf(to.fragment) > last {
			d := dead(finding.Low, "line", func() string { return "" })
			d.Detail = fmt.Sprintf("%s ends at line %d.", at.name, last)
			return d, true
		}
	case p.lacksAnchor(from, at, to.fragment):
		return dead(finding.Low, "anchor", func() string { return nearAnchor(l.target, to.fragment, &p.pages[at.name].anchors) }), true
	}
	return deadLink{}, false
}

var lineAnchor = lazyRegexp(`^L(\d{1,9})(?:C\d+)?(?:-L?\d+(?:C\d+)?)?$`)

func firstLineOf(fragment string) int {
	line, _ := strconv.Atoi(lineAnchor().FindStringSubmatch(fragment)[1]) // only digits
	return line
}

// isBuiltIn reports whether a browser, a forge or a script gives the fragment
// its meaning, whatever is in the page.
func isBuiltIn(fragment string) bool {
	name := canonical(fragment)
	return name == "" || name == "top" || name == "readme" || strings.HasSuffix(name, "-ov-file") ||
		strings.HasPrefix(name, "fn-") || strings.HasPrefix(name, "fn:") || strings.HasPrefix(name, "fnref") ||
		strings.ContainsAny(name[:1], "!/") || strings.Contains(name, "=")
}

func (p *project) lacksAnchor(from *page, at destination, fragment string) bool {
	target := p.pages[at.name]
	if target == nil || target.openEnded {
		return false
	}
	return !target.anchors.has(fragment, !target.html && (at.published || p.inSite(from) || p.inSite(target)))
}
