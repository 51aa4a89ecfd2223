package deadlinks

import (
	"path"
	"strings"
)

// isOwnPage reports whether name is a page whose links are the project's to
// mend, and are meant to work from where the file is.
func isOwnPage(name string) bool {
	if !isMarkdown(name) && !isHTML(name) {
		return false
	}
	name = strings.ToLower(name)
	base := path.Base(name)
	partial := base[0] == '_' && base != "_index.md" && base != "_sidebar.md"
	if partial || containsAny(name, "_template", ".component.", ".tmpl.") {
		return false
	}
	inDocs := false
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		switch strings.Trim(folder, "_") {
		case "doc", "docs", "content":
			inDocs = true
		case "vendor", "node_modules", "bower_components", "third_party", "third-party", "thirdparty", "3rdparty", "site-packages":
			return false // someone else's
		case "testdata", "test-data", "test_data", "fixture", "fixtures", "snapshots", "golden":
			return false // often broken on purpose
		case "test", "tests", "testsuite", "e2e", "playground":
			if !inDocs && base != "readme.md" {
				return false
			}
		case "includes", "partials", "snippets", "archetypes", "template":
			return false // becomes part of another page
		case "templates", "views", "layouts", "components", "theme", "themes", "overrides", "dist", "spec":
			if isHTML(name) || folder[0] == '_' {
				return false
			}
		case "common", "shared", "site", "build":
			if folder[0] == '_' {
				return false
			}
		}
	}
	return true
}
