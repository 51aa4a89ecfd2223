package deadlinks

import (
	"path"
	"strings"
)

// siteFolders returns the folders that hold a site's pages, if name is the
// configuration of a site generator.
func siteFolders(name string) []string {
	folder, base := path.Dir(name), path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	within := func(names ...string) []string {
		for i := range names {
			names[i] = path.Join(folder, names[i])
		}
		return names
	}
	switch {
	case isMarkdown(base) && stem != "_sidebar" && stem != "_index":
		return nil
	case stem == "mkdocs" || base == "zensical.toml":
		return within("docs", "doc")
	case stem == "docusaurus.config" || stem == "siteConfig":
		return within(".", "../docs")
	case base == "book.toml":
		return within("src")
	case stem == "config" && (path.Base(folder) == ".vitepress" || path.Base(folder) == ".vuepress"):
		return within("..")
	case stem == "hugo" || base == "config.toml" || stem == "astro.config" || stem == "next.config" || stem == "nuxt.config" || stem == "gatsby-config":
		return within("content", "src", "pages", "app")
	case base == "_config.yml" || base == "conf.py" || base == "docs.json" || base == "mint.json" || base == "docfx.json" ||
		base == "_quarto.yml" || stem == "_sidebar" || stem == "_index" || stem == ".eleventy" || stem == "eleventy.config":
		return within(".")
	}
	return nil
}

// siteOf returns the outermost folder of the site that name is in, or "".
func (p *project) siteOf(name string) (root string) {
	for folder := range ancestors(name) {
		if p.sites[folder] {
			root = folder
		}
	}
	return root
}

// inSite reports whether a generator publishes the page.
func (p *project) inSite(page *page) bool { return page.generated || p.siteOf(page.name) != "" }

// findPublished tries the address from every folder that could be the root of
// the page's site, or the folder of its static files. The name is empty if it
// could mean several files, as it does in a translated site.
func (p *project) findPublished(from *page, to address) (name string, found bool) {
	if !to.rooted() {
		// Served as guide/intro/, the page guide/intro.md is one level deeper.
		deeper := path.Join(strings.TrimSuffix(from.name, path.Ext(from.name)), to.path)
		if name, ok := p.pageAt(deeper); ok {
			return name, true
		}
	}
	for root := range ancestors(from.name) {
		for _, folder := range [...]string{"", "docs", "content", "src", "static", "public"} {
			switch match, ok := p.pageAt(path.Join(root, folder, to.path)); {
			case ok && found && match != name:
				return "", true
			case ok && to.fragment == "":
				return match, true
			case ok:
				name, found = match, true
			}
		}
	}
	return name, found
}
