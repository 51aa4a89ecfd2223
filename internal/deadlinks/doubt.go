package deadlinks

import (
	"path"
	"slices"
	"strings"
)

// mayExist gives the benefit of the doubt to an address that was not found.
func (p *project) mayExist(from *page, to address, literal string, site bool) bool {
	root := p.siteOf(from.name)
	switch {
	case standIn().MatchString(to.path) || forgePage().MatchString(to.path) || p.isBuilt(from, to, literal):
		return true
	case !to.rooted() && root != "" && root != "." && !strings.HasPrefix(literal, root+"/"):
		return true // in another site on the same host
	case !to.rooted() && !site && from.html:
		// From a page that a program serves, "login" is one of its routes.
		return to.isRoute() && !isHTML(to.path) || p.hasSuffix(to)
	case !to.rooted() && !site:
		// A link to the HTML of some Markdown file is meant for a site after all.
		return isHTML(to.path) && len(p.namesakes(strings.TrimSuffix(to.path, path.Ext(to.path))+".md")) > 0
	case to.isRoute():
		return p.names().routes[routeName(to.path)] || !p.mustBePage(from, to, site)
	}
	// Sites are put together from several folders, and served under a prefix.
	return (site || from.html || !isMarkdown(to.path)) && p.hasSuffix(to) || p.hasPrefix(to)
}

// isBuilt reports whether the address is of something that a build would make.
func (p *project) isBuilt(from *page, to address, literal string) bool {
	if p.generated().cover(literal) {
		return true
	}
	if to.rooted() {
		for root := range ancestors(from.name) {
			if p.generated().cover(path.Join(root, to.path)) {
				return true
			}
		}
	}
	if isMarkdown(to.path) {
		return false
	}
	served := from.html || p.inSite(from)
	if served && (hasExtension(to.path, ".xml", ".rss", ".atom", ".wasm", ".php") || p.hasSource(to)) {
		return true
	}
	return slices.ContainsFunc(strings.Split(path.Dir(to.path), "/"), func(folder string) bool {
		return slices.Contains([]string{"dist", "build", "target", "out", "coverage"}, folder) && len(p.names().byBase[folder]) == 0
	})
}

// hasSource reports whether a script or a style sheet is compiled from another file.
func (p *project) hasSource(to address) bool {
	if !hasExtension(to.path, ".js", ".mjs", ".css") {
		return false
	}
	stem, _, _ := strings.Cut(strings.ToLower(path.Base(to.path)), ".")
	return stem == "bundle" || slices.ContainsFunc([]string{".ts", ".tsx", ".jsx", ".scss", ".sass", ".less"}, func(extension string) bool {
		return len(p.names().byBase[stem+extension]) > 0
	})
}

// hasSuffix reports whether some file ends as the address does, but for its
// first folder, which a server may have mounted under any name.
func (p *project) hasSuffix(to address) bool {
	tail := path.Clean("/" + to.path)
	if _, rest, nested := strings.Cut(tail[1:], "/"); nested && to.rooted() {
		tail = "/" + rest
	}
	return slices.ContainsFunc(p.namesakes(tail), func(name string) bool { return strings.HasSuffix("/"+name, tail) })
}

// hasPrefix reports whether a rooted address ends in a whole path of the project,
// as it does when the project is one folder of a repository.
func (p *project) hasPrefix(to address) bool {
	first, rest, ok := strings.Cut(to.path[1:], "/")
	if !to.rooted() || p.exists(first) {
		return false
	}
	for ; ok; _, rest, ok = strings.Cut(rest, "/") {
		if p.readable(rest) {
			return true
		}
	}
	return false
}

// mustBePage reports whether a route would have to be made from a file, because
// its neighbours are. Any other route may be served by something else.
func (p *project) mustBePage(from *page, to address, site bool) bool {
	if !site {
		return from.html && isHTML(to.path)
	}
	// A generator may take a bare word for a keyword or for the title of a page.
	keyword := !strings.ContainsAny(to.path, "./")
	section := path.Dir(strings.TrimSuffix(to.path, "/"))
	if keyword || section == "/" || path.Base(section) == ".." {
		return false
	}
	for root := range ancestors(from.name) {
		if slices.ContainsFunc(p.names().children[path.Join(root, section)], func(name string) bool { return isMarkdown(name) || isHTML(name) }) {
			return true
		}
		if !to.rooted() {
			break
		}
	}
	return false
}

func (p *project) namesakes(name string) []string {
	return p.names().byBase[strings.ToLower(path.Base(name))]
}
