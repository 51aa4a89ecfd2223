package deadlinks

import (
	"bytes"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
)

// project is what is known of the whole tree. What only a dead link needs is
// worked out when the first one is met.
type project struct {
	tree  Tree
	paths []string
	pages map[string]*page
	sites map[string]bool // folders from which a generator makes a site

	names      func() names
	generated  func() ignoreRules
	lineCounts sync.Map // of func() int, by path
}

// names finds things without knowing their folder.
type names struct {
	byBase   map[string][]string // files and folders by lower-case base name
	children map[string][]string // base names by folder
	routes   map[string]bool     // the last segment of any page's address
}

func newProject(tree Tree, pages []*page) *project {
	p := &project{tree: tree, paths: tree.Paths(), pages: make(map[string]*page, len(pages)), sites: map[string]bool{}}
	for _, page := range pages {
		p.pages[page.name] = page
	}
	for _, name := range p.paths {
		for _, folder := range siteFolders(name) {
			p.sites[folder] = true
		}
	}
	p.names = sync.OnceValue(p.indexNames)
	p.generated = sync.OnceValue(func() ignoreRules { return readIgnoreRules(tree, p.paths) })
	return p
}

// ancestors yields the folders that name is in, from the nearest up to ".".
func ancestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name != "." {
			if name = path.Dir(name); !yield(name) {
				return
			}
		}
	}
}

func (p *project) indexNames() names {
	n := names{map[string][]string{}, map[string][]string{}, map[string]bool{}}
	for _, name := range p.paths {
		for known := false; !known && name != "."; name = path.Dir(name) {
			folder, base := path.Dir(name), path.Base(name)
			known = len(n.children[folder]) > 0
			n.children[folder] = append(n.children[folder], base)
			n.byBase[strings.ToLower(base)] = append(n.byBase[strings.ToLower(base)], name)
			n.routes[routeName(base)] = true
		}
	}
	for _, page := range p.pages {
		for _, alias := range page.aliases {
			n.routes[routeName(alias)] = true
		}
	}
	return n
}

// routeName reduces the last segment of a path or an address to what both have
// in common: no extension or language, no date or number in front, no case.
func routeName(name string) string {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return skeleton(stem)
}

func (p *project) exists(name string) bool {
	return name == "." || p.readable(name) || p.tree.Exists(name)
}

func (p *project) readable(name string) bool {
	_, ok := slices.BinarySearch(p.paths, name)
	return ok
}

// lastLine is 0 unless name is a source file that can be read. In a page, L10
// may be any anchor.
func (p *project) lastLine(name string) int {
	if !p.readable(name) || isMarkdown(name) || isHTML(name) {
		return 0
	}
	count, _ := p.lineCounts.LoadOrStore(name, sync.OnceValue(func() int {
		data, err := p.tree.ReadFile(name)
		if err != nil {
			return 0
		}
		return bytes.Count(bytes.TrimSuffix(data, []byte("\n")), []byte("\n")) + 1
	}))
	return count.(func() int)()
}
