package deadlinks

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// anchors are the places in a page that a fragment can name.
type anchors struct {
	names   []string        // as a link would spell them, in the order of the page
	exact   map[string]bool // names, in lower case
	loose   map[string]bool // their skeletons
	repeats map[string]int  // how often each heading's slug was taken
}

func (a *anchors) add(name string) {
	if a.exact == nil {
		a.exact, a.loose = map[string]bool{}, map[string]bool{}
	}
	a.names = append(a.names, name)
	a.exact[canonical(name)], a.loose[skeleton(name)] = true, true
}

// addHeading adds the anchor that GitHub gives a heading. A repeat gets -1, -2
// and so on, skipping any that another heading has taken.
func (a *anchors) addHeading(title string) {
	if a.repeats == nil {
		a.repeats = map[string]int{}
	}
	first := slug(title)
	name := first
	for _, taken := a.repeats[name]; taken; _, taken = a.repeats[name] {
		a.repeats[first]++
		name = first + "-" + strconv.Itoa(a.repeats[first])
	}
	a.repeats[name] = 0
	a.add(name)
	// Generators leave attribute lists and :emoji: out.
	a.loose[skeleton(decoration().ReplaceAllString(title, ""))] = true
}

var (
	decoration = lazyRegexp(`\{[^{}]*\}\s*$|:[\w+-]+:`)
	// {#id}, {: .class #id}, {id=id} and MyST's (id)=.
	declaration = lazyRegexp(`\{[^{}#]*(?:#|\bid=["']?)([^\s{}"'*]+)[^{}]*\}|^\(([^()\s]+)\)=`)
	htmlHeading = lazyRegexp(`(?i)<h[1-6][^<>]*>(.*?)(?:</h[1-6]>|$)`)
	htmlID      = lazyRegexp(`<\w+ (?:id|name)=["']([^"']+)`)
	htmlTag     = lazyRegexp(`<[^<>]*>`)
)

// addDeclared adds the anchors that a line of Markdown has by means that the
// parser does not know.
func (a *anchors) addDeclared(line string) {
	line = strings.TrimSuffix(line[:min(len(line), maxTargetBytes)], "\n")
	if containsAny(line, "{", ")=") {
		for _, m := range declaration().FindAllStringSubmatch(line, -1) {
			a.add(m[1] + m[2])
		}
	}
	if containsAny(line, "<h", "<H") {
		for _, m := range htmlHeading().FindAllStringSubmatch(line, -1) {
			a.addHeading(htmlTag().ReplaceAllString(m[1], ""))
		}
	}
	// Indented under a tab, an admonition or a component, anything looks like code.
	if !strings.HasPrefix(line, "    ") {
		return
	}
	if strings.HasPrefix(strings.TrimSpace(line), "##") {
		a.add(slug(strings.TrimLeft(line, " #")))
	} else if strings.Contains(line, "<") {
		for _, m := range htmlID().FindAllStringSubmatch(line, -1) {
			a.add(m[1])
		}
	}
}

// has reports whether fragment names an anchor. Loosely, only its letters and
// digits count, since every generator has its own rule for the rest.
func (a *anchors) has(fragment string, loosely bool) bool {
	if a.exact[canonical(fragment)] {
		return true
	}
	bare := skeleton(fragment)
	return loosely && (a.loose[bare] || a.loose[strings.TrimRight(bare, "0123456789")])
}

func canonical(name string) string {
	return strings.TrimPrefix(strings.ToLower(name), "user-content-")
}

func slug(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// skeleton is name's letters and digits, without accents or leading digits.
func skeleton(name string) string {
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(name)), "0123456789")
}
