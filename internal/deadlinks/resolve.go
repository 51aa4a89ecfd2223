package deadlinks

import (
	"path"
	"slices"
	"strings"
)

// destination is where an address leads.
type destination struct {
	// name is the file or folder. It is empty if that cannot be known.
	name string
	// missing is set if the address surely leads nowhere. The name is then the
	// file that it would have to be.
	missing bool
	// published is set if the address works on a site only, not among the files.
	published bool
}

func (p *project) resolve(from *page, to address) destination {
	if to.path == "" {
		return destination{name: from.name}
	}
	literal := path.Join(path.Dir(from.name), to.path)
	if to.rooted() {
		literal = path.Join(".", to.path)
	}
	if leavesProject(literal) {
		return destination{}
	}
	site := p.inSite(from)
	if name, ok := p.pageAt(literal); ok && (!to.rooted() || !site && !from.html) {
		return destination{name: name, published: !strings.HasPrefix(name, literal+"/") && name != literal}
	}
	if to.rooted() || site {
		if name, ok := p.findPublished(from, to); ok {
			return destination{name: name, published: true}
		}
	}
	if p.mayExist(from, to, literal, site) {
		return destination{}
	}
	return destination{name: literal, missing: true}
}

// pageAt returns the file that is shown for name: itself, the source that it is
// made from, or a folder's front page.
func (p *project) pageAt(name string) (string, bool) {
	if p.readable(name) {
		return name, true
	}
	stem := name
	if isHTML(name) {
		stem = strings.TrimSuffix(name, path.Ext(name))
	}
	for _, suffix := range [...]string{
		"/README.md", ".md", ".mdx", ".markdown", ".html", ".rst", ".adoc", ".ipynb",
		"/index.md", "/index.mdx", "/_index.md", "/index.html",
	} {
		if source := path.Clean(stem + suffix); p.readable(source) {
			return source, true
		}
	}
	if readme := path.Join(path.Dir(name), "README.md"); path.Base(stem) == "index" && p.readable(readme) {
		return readme, true
	}
	return name, p.exists(name)
}

// findPublished tries the address from every folder that could be the root of
// the page's site, or the folder of its static files.
func (p *project) findPublished(from *page, to address) (string, bool) {
	if !to.rooted() {
		// Served as guide/intro/, the page guide/intro.md is one level deeper.
		deeper := path.Join(strings.TrimSuffix(from.name, path.Ext(from.name)), to.path)
		if name, ok := p.pageAt(deeper); ok {
			return name, true
		}
	}
	for root := range ancestors(from.name) {
		for _, folder := range [...]string{"", "docs", "content", "src", "static", "public"} {
			if candidate := path.Join(root, folder, to.path); !leavesProject(candidate) {
				if name, ok := p.pageAt(candidate); ok {
					return name, true
				}
			}
		}
	}
	return "", false
}

// mayExist gives the benefit of the doubt to an address that was not found.
func (p *project) mayExist(from *page, to address, literal string, site bool) bool {
	switch {
	case standIn().MatchString(to.path) || p.isBuilt(from, to, literal):
		return true
	case !to.rooted() && !site:
		// From a page that a program serves, "login" is one of its routes.
		return from.html && (to.isRoute() && !isHTML(to.path) || p.hasSuffix(to))
	case to.isRoute():
		return !site && !isHTML(to.path) || p.names().routes[routeName(to.path)] || !p.hasSection(from, to)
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
	if hasExtension(to.path, ".xml", ".rss", ".atom", ".wasm", ".php") || from.html && hasExtension(to.path, ".js", ".mjs", ".css") && p.hasSource(to) {
		return true
	}
	return slices.ContainsFunc(strings.Split(path.Dir(to.path), "/"), func(folder string) bool {
		return slices.Contains([]string{"dist", "build", "target", "out", "coverage"}, folder) && len(p.names().byBase[folder]) == 0
	})
}

// hasSource reports whether a script or a style sheet is compiled from another file.
func (p *project) hasSource(to address) bool {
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
	return to.rooted() && slices.ContainsFunc(p.namesakes(to.path), func(name string) bool {
		first, _, _ := strings.Cut(to.path[1:], "/")
		return strings.HasSuffix(to.path, "/"+name) && !p.exists(first)
	})
}

// hasSection reports whether the page that a route names would be in a folder of
// this site's pages. Any other route may be served by something else.
func (p *project) hasSection(from *page, to address) bool {
	section := path.Dir(strings.TrimSuffix(to.path, "/"))
	if section == "/" || path.Base(section) == ".." {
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
