package finding

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// reference is a mention of a file, at text[start:end].
type reference struct {
	file       string
	line       int
	start, end int
}

var (
	// A Markdown link, a code span, a URL or a word.
	tokenPattern = lazyRegexp(`\[([^\[\]]*)\]\(<?([^()<>]+)>?\)|` + "`([^`]+)`" + `|[a-z]+://\S+|` +
		`((?:[A-Za-z]:\\)?(?:/[\[(]+[\w.-]+[\])]+|[\pL\pN_.~@+$\\/-])+(?:(?::L?|#L)\d+(?:[-–:,CL]+\d+)*)?)`)
	// A path, then perhaps :10, :10-14, :10:5, #L10 or (line 10).
	placePattern = lazyRegexp(`^((?:[A-Za-z]:\\)?[^:#=;"'{}<>|*]+?)(?:(?::L?|#L|,? \(?lines? )(\d{1,9})(?:[-–:,CL]+\d+)*\)?)?$`)
	// The line of a file that was named just before.
	lineSuffix = lazyRegexp(`(?i)^\**(?::|,? *\(?(?:(?:at|on) )?(?:lines? +|L))(\d{1,9})(?:[-–]L?\d+)?\b\)?`)
)

// findReference returns the reference that says most about where a finding is:
// the first with a line, else the first of all.
func findReference(text string) (reference, bool) {
	refs := references(text)
	if len(refs) == 0 {
		return reference{}, false
	}
	first := slices.IndexFunc(refs, func(ref reference) bool { return ref.line > 0 })
	return refs[max(first, 0)], true
}

func references(text string) []reference {
	const searched = 2000 // bytes; a place is named early or not at all
	text = text[:min(len(text), searched)]
	var refs []reference
	for _, m := range tokenPattern().FindAllStringSubmatchIndex(text, -1) {
		ref := readToken(text, m)
		if ref.line == 0 && ref.file != "" {
			if suffix := lineSuffix().FindStringSubmatch(text[ref.end:]); suffix != nil {
				ref.line, ref.end = number(suffix[1]), ref.end+len(suffix[0])
			}
		}
		// Without a line, `go run main.go` is a command, and `My Notes.md` is a
		// file only where a place is expected.
		firstWord, _, spaced := strings.Cut(ref.file, " ")
		command := spaced && text[ref.start] == '`' && ref.line == 0 && !strings.Contains(firstWord, "/") && !leads(text, ref)
		if !command && isFileName(ref.file, ref.line > 0) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// readToken reads the match m of tokenPattern as if it were a reference.
func readToken(text string, m []int) reference {
	ref := reference{start: m[0], end: m[1]}
	switch {
	case m[2] >= 0:
		ref.file, ref.line = readLink(text[m[2]:m[3]], text[m[4]:m[5]])
	case m[6] >= 0:
		ref.file, ref.line = splitPlace(text[m[6]:m[7]])
	case m[8] >= 0 && !strings.HasPrefix(text[m[1]:], "(") && strings.ContainsFunc(text[m[8]:m[9]], hintsAtFile):
		ref.file, ref.line = splitPlace(strings.TrimRight(text[m[8]:m[9]], ".-_"))
	}
	return ref
}

func hintsAtFile(r rune) bool { return r == '.' || r == '/' || r == ':' || unicode.IsUpper(r) }

func readLink(label, target string) (string, int) {
	labelFile, labelLine := splitPlace(strings.Trim(label, "`*"))
	if decoded, err := url.PathUnescape(target); err == nil {
		target = decoded
	}
	file, line := splitPlace(strings.TrimPrefix(target, "file://"))
	return cmp.Or(file, labelFile), cmp.Or(line, labelLine)
}

func splitPlace(s string) (file string, line int) {
	m := placePattern().FindStringSubmatch(strings.TrimSpace(s))
	if m == nil {
		return "", 0
	}
	return m[1], number(m[2])
}

// number reads what a pattern matched as digits, or 0 if it matched nothing.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// leads reports whether only markup comes before ref.
func leads(text string, ref reference) bool {
	return !strings.ContainsFunc(text[:ref.start], isAlphanumeric)
}

// isFileName judges by spelling alone. A line number or a folder makes an
// unfamiliar name believable.
func isFileName(name string, hasLine bool) bool {
	name = strings.ReplaceAll(name, `\`, "/")
	folder, base := path.Split(name)
	stem, _, _ := strings.Cut(base, ".")
	extension := strings.TrimPrefix(path.Ext(base), ".")
	host, _, _ := strings.Cut(name, "/")
	lowerCase := extension != "" && unicode.IsLower(rune(extension[0])) && !strings.ContainsFunc(extension, unicode.IsUpper)
	switch {
	case base == "" || len(name) > maxPathBytes || notFiles().has(name) || folder == "" && strings.ContainsAny(name, "()[]"):
		return false
	case fileNames().has(stem):
		return true
	case stem == "": // .gitignore, but not "the .go files"
		return lowerCase && (folder != "" || !fileExtensions().has(base[1:]))
	case domainEndings().has(strings.TrimPrefix(path.Ext(host), ".")) && (folder == "" || !hasLine):
		return false
	case extension == "":
		return folder != "" && hasLine && strings.ContainsFunc(base, unicode.IsLetter)
	case fileExtensions().has(extension):
		return true
	case hasLine:
		return lowerCase || fileExtensions().has(strings.ToLower(extension))
	default:
		return lowerCase && folder != "" && !strings.Contains(host[min(2, len(host)):], ".")
	}
}
