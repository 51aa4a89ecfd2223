package finding

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// wording is what a finding says, reduced to what survives rephrasing.
type wording struct {
	terms    set    // the stems of the summary
	subjects set    // what the summary quotes or spells like code, as written
	prose    set    // the stems of the rest of the summary
	topics   topics // of the summary
	// The same for the summary and the detail together.
	allTerms  set
	allTopics topics
}

func wordingOf(f Finding) wording {
	summary := linePointer().ReplaceAllString(cut(f.Summary, maxSummaryRunes), " ")
	var subjects []string
	prose := subjectPattern().ReplaceAllStringFunc(summary, func(s string) string {
		subjects = append(subjects, strings.Trim(s, "`\"“”"))
		return " "
	})
	w := wording{
		terms:    stems(summary),
		subjects: newSet(subjects),
		prose:    stems(prose),
		allTerms: stems(summary + " " + cut(f.Detail, maxDetailRunes)),
	}
	w.topics, w.allTopics = topicsOf(w.prose), topicsOf(w.allTerms)
	return w
}

var (
	// Line numbers in a summary change as the code moves.
	linePointer = lazyRegexp(`(?i)\blines? \d+|:\d+\b`)
	// Quoted text, or a word like a/b.md, #intro, user_id, userID or sha1.
	subjectPattern = lazyRegexp("`[^`]+`|\"[^\"]+\"|“[^”]+”|" + `[\w./#-]*(?:[\w.][./_]\w|#\w|[a-z][A-Z]|[A-Za-z]-?\d)(?:[\w./#-]*\w)?`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// otherSubject reports whether w and o are one sentence about two things.
func (w wording) otherSubject(o wording) bool {
	return len(w.subjects.minus(o.subjects)) > 0 && len(o.subjects.minus(w.subjects)) > 0 &&
		w.prose.likeness(o.prose) >= 0.6
}

// otherTopic reports whether w and o name different kinds of problem.
func (w wording) otherTopic(o wording) bool {
	return w.topics != 0 && o.topics != 0 && w.topics&o.allTopics == 0 && o.topics&w.allTopics == 0
}

// swapsWord reports whether the summaries differ in one word for another that
// is not a synonym, as "flask is unpinned" and "requests is unpinned" do.
func (w wording) swapsWord(o wording) bool {
	ours, theirs := w.terms.minus(o.terms), o.terms.minus(w.terms)
	return len(ours) == 1 && len(theirs) == 1 && topicsOf(ours)&topicsOf(theirs) == 0
}

// stems splits prose and identifiers into words, and keeps a rough stem of each
// that carries meaning.
func stems(s string) set {
	var spaced strings.Builder
	previous := ' '
	for _, r := range s {
		// Chinese and Japanese have no spaces, so each character is a word.
		if unicode.IsUpper(r) && unicode.IsLower(previous) || isUnspaced(r) || isUnspaced(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	var found []string
	for word := range strings.FieldsFuncSeq(spaced.String(), func(r rune) bool { return !isAlphanumeric(r) }) {
		if !fillerWords().has(word) {
			found = append(found, stem(word))
		}
	}
	return newSet(found)
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func stem(word string) string {
	for _, suffix := range [...]string{"s", "ation", "ion", "ing", "ed", "ly", "ate", "at", "e"} {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) >= 3 {
			word = rest
		}
	}
	return word
}

// set is a sorted list of distinct words.
type set []string

func newSet(words []string) set {
	slices.Sort(words)
	return slices.Compact(words)
}

func lazySet(words string) func() set {
	return sync.OnceValue(func() set { return newSet(strings.Fields(words)) })
}

func (s set) has(word string) bool {
	_, ok := slices.BinarySearch(s, word)
	return ok
}

func (s set) minus(o set) set { return slices.DeleteFunc(slices.Clone(s), o.has) }

// likeness is Dice's coefficient: 1 for equal sets, 0 for disjoint ones.
func (s set) likeness(o set) float64 {
	if len(s)+len(o) == 0 {
		return 1
	}
	shared := 0
	for _, word := range s {
		if o.has(word) {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(s)+len(o))
}
