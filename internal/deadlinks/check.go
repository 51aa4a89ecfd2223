package deadlinks

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"nightshift/internal/finding"
	"nightshift/internal/text"
)

func (p *project) checkPage(ctx context.Context, from *page) Report {
	var report Report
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
		report.Links++
		// A near match costs far more to find than a dead link does.
		const maxSuggestions = 100
		if f, dead := p.checkLink(from, l, to, len(report.Findings) < maxSuggestions); dead && !reported[mention{l.target, l.line}] {
			reported[mention{l.target, l.line}] = true
			report.Findings = append(report.Findings, f)
		}
	}
	return report
}

func (p *project) checkLink(from *page, l link, to address, suggest bool) (finding.Finding, bool) {
	f := finding.Finding{Severity: finding.Low, File: from.name, Line: l.line}
	var cause, near string
	switch at := p.resolve(from, to); {
	case at.missing:
		f.Severity, cause = finding.Medium, "no such file"
		if l.image {
			cause = "no such image"
		}
		if suggest {
			near = p.nearFile(from, to, at.name)
		}
	case at.name == "" || l.image || isBuiltIn(to.fragment):
		return f, false
	case lineAnchor().MatchString(to.fragment):
		line, _ := strconv.Atoi(lineAnchor().FindStringSubmatch(to.fragment)[1]) // only digits
		if !p.readable(at.name) || isMarkdown(at.name) || isHTML(at.name) || p.lineCount(at.name) == 0 || line <= p.lineCount(at.name) {
			return f, false
		}
		cause, f.Detail = "no such line", fmt.Sprintf("%s ends at line %d.", at.name, p.lineCount(at.name))
	case p.lacksAnchor(from, at, to.fragment):
		cause = "no such anchor"
		if suggest {
			near = nearAnchor(l.target, to.fragment, &p.pages[at.name].anchors)
		}
	default:
		return f, false
	}
	f.Summary = fmt.Sprintf("Dead link to `%s`: %s", text.Line(l.target, 200), cause)
	if near != "" {
		f.Fix = fmt.Sprintf("Link to `%s`.", near)
	}
	return f, true
}

var lineAnchor = lazyRegexp(`^L(\d{1,9})(?:C\d+)?(?:-L?\d+(?:C\d+)?)?$`)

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
