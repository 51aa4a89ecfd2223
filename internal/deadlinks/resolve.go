package deadlinks

import (
	"path"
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
	// GitHub also shows the files of .github as if they were at the top.
	if to.rooted() || site || path.Dir(from.name) == ".github" {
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
	if leavesProject(name) {
		return "", false
	}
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
	// The source may be withheld, as a symbolic link is.
	return name, p.exists(name) || p.exists(stem+".md")
}
