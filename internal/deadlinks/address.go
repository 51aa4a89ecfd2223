package deadlinks

import (
	"net/url"
	"path"
	"strings"
)

// address is a link's target, taken apart and decoded.
type address struct {
	path, fragment string
}

var (
	scheme = lazyRegexp(`^[A-Za-z][\w+.-]*:`)
	// Stand-ins that people write in examples and in templates for others.
	standIn = lazyRegexp(`(?i:^(?:url|link|href|todo|tbd|x+)$|path[/_-]to[/_-]|^(?:link|url)[_-]|[_-](?:url|link|here)$)|^__\w+__|%[A-Z_]{3,}%`)
	// A forge's own pages, as seen from a comment or a file that it shows.
	forgePage = lazyRegexp(`^(?:\.\./)+(?:actions|blob|commits?|compare|discussions|issues|pulls?|releases|tree|wiki)(?:/|$)`)
)

// parseAddress reports false for a target that is not a place in the project.
func parseAddress(target string) (address, bool) {
	target = strings.TrimSpace(target)
	if target == "" || len(target) > maxTargetBytes || strings.HasPrefix(target, "//") || scheme().MatchString(target) ||
		strings.ContainsAny(target, "{}<>$*|\"`…") || strings.ContainsAny(target[:1], "@~:!=&[('") || strings.Contains(target, "...") {
		return address{}, false
	}
	rest, fragment, _ := strings.Cut(target, "#")
	rest, _, _ = strings.Cut(rest, "?")
	fragment, _, _ = strings.Cut(fragment, ":~:") // text to highlight
	return address{decode(rest), decode(fragment)}, true
}

// decode leaves a stray % alone, as browsers do.
func decode(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}

// rebase applies the href of a page's <base>. It reports false if that leaves
// the project.
func (a address) rebase(href string) (address, bool) {
	base, ok := parseAddress(href)
	switch {
	case !ok || a.rooted():
	case a.path == "":
		a.path = base.path
	default:
		folder, _ := path.Split(base.path)
		a.path = folder + a.path
	}
	return a, ok
}

func (a address) rooted() bool { return strings.HasPrefix(a.path, "/") }

// isRoute reports whether the address could be that of a page which a server or
// a generator makes, rather than of a file. A version, as in /v1.2, is no extension.
func (a address) isRoute() bool {
	extension := path.Ext(a.path)
	return len(extension) < 2 || len(extension) > len(".markdown") || isHTML(a.path) ||
		extension[1] <= '9' || extension != strings.ToLower(extension) && extension != strings.ToUpper(extension)
}

func leavesProject(name string) bool { return name == ".." || strings.HasPrefix(name, "../") }
