package deadlinks

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/text"
)

// maxNeighbours bounds the search for a name that is spelled alike.
const maxNeighbours = 500

var hostFirst = lazyRegexp(`^(?:[\w-]+\.)+(?:com|org|net|io|dev)(?:/|$)`)

// nearFile returns a target that works and is like the one that does not, or "".
func (p *project) nearFile(from *page, to address, missing string) string {
	if hostFirst().MatchString(to.path) {
		return "https://" + to.path
	}
	found := p.likeliestFile(strings.ReplaceAll(missing, `\`, "/"))
	if found == "" {
		return ""
	}
	relative, err := filepath.Rel(path.Dir(from.name), found)
	if err != nil {
		return ""
	}
	return (&url.URL{Path: filepath.ToSlash(relative), Fragment: to.fragment}).String()
}

// likeliestFile looks for another case, then a move, then a slip of the pen.
func (p *project) likeliestFile(missing string) string {
	namesakes := p.namesakes(missing)
	namesakes = namesakes[:min(len(namesakes), maxNeighbours)]
	if i := slices.IndexFunc(namesakes, func(name string) bool { return strings.EqualFold(name, missing) }); i >= 0 {
		return namesakes[i]
	}
	for folder := range ancestors(missing) {
		if above := path.Join(folder, path.Base(missing)); p.readable(above) {
			return above
		}
	}
	if len(namesakes) == 1 {
		return namesakes[0]
	}
	if near := text.Nearest(missing, namesakes); near != "" {
		return near
	}
	folder := path.Dir(missing)
	siblings := p.names().children[folder]
	if near := text.Nearest(path.Base(missing), siblings[:min(len(siblings), maxNeighbours)]); near != "" {
		return path.Join(folder, near)
	}
	return ""
}

// nearAnchor returns target with an anchor that exists and is like fragment, or "".
func nearAnchor(target, fragment string, among *anchors) string {
	names := among.names[:min(len(among.names), maxNeighbours)]
	near := text.Nearest(fragment, names)
	if i := slices.IndexFunc(names, func(name string) bool { return skeleton(name) == skeleton(fragment) }); i >= 0 {
		near = names[i]
	}
	if near == "" {
		return ""
	}
	file, _, _ := strings.Cut(target, "#")
	return file + "#" + near
}
