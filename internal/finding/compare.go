package finding

import "slices"

// profile is a finding made ready for comparison.
type profile struct {
	Finding
	words      wording
	code       passage
	hasCode    bool
	citedTerms set // the stems of the cited line
}

func newProfile(f Finding) *profile {
	p := &profile{Finding: f, words: wordingOf(f)}
	if p.code, p.hasCode = passageOf(f); p.hasCode {
		p.citedTerms = stems(f.Code.Lines[f.Line-f.Code.FirstLine])
	}
	return p
}

// relation is how the places of two findings are related, from weak to strong.
type relation int

const (
	unrelated relation = iota
	sameFile           // and at least one finding has no code to compare
	sameText           // the same line of code among other neighbours
	otherFile          // the same code in another file
	nearby             // a line or two apart, or the line was edited
	sameLine
)

func relate(old, now *profile) relation {
	switch {
	case !old.hasCode || !now.hasCode:
		if old.File == now.File {
			return sameFile
		}
	case old.File != now.File:
		if old.code.copiedTo(now.code) {
			return otherFile
		}
	default:
		return relateInFile(old, now)
	}
	return unrelated
}

func relateInFile(old, now *profile) relation {
	equal := old.code.cited().same(now.code.cited())
	weight, share := old.code.support(now.code)
	if equal && (share >= 0.5 || old.Line == now.Line) {
		return sameLine
	}
	if share > 0.5 && (weight >= distinctive || old.Line == now.Line) {
		return nearby
	}
	for offset := -contextLines; offset <= contextLines; offset++ {
		weight, ok := old.code.overlap(now.code, offset)
		if ok && (weight >= distinctive || old.Line+offset == now.Line) {
			return nearby
		}
	}
	if equal && old.code.cited().weight >= distinctive {
		return sameText
	}
	return unrelated
}

// sameProblem scores how surely now is the problem that old was. Zero is no.
func sameProblem(old, now *profile, dismissed bool) float64 {
	place := relate(old, now)
	a, b := old.words, now.words
	if place == unrelated || a.otherSubject(b) {
		return 0
	}
	likeness := a.terms.likeness(b.terms)
	sharesTopic := a.topics&b.topics != 0
	related := sharesTopic || likeness >= 0.4 && !a.otherTopic(b)

	var same bool
	switch place {
	case sameLine:
		// Dismissing a nit must not hide something grave that shares only its line.
		escalated := dismissed && old.Severity == Low && now.Severity == High
		same = related || !a.otherTopic(b) && !escalated
	case nearby:
		same = related && (!namesOwnLine(old, now) || !namesOwnLine(now, old))
	case otherFile:
		same = related
	case sameText:
		same = !dismissed && restates(a, b, 0.6)
	default:
		same = restates(a, b, 0.6)
	}
	if !same {
		return 0
	}
	// Wording outweighs place: of two findings on one line, the record belongs
	// to the one that says the same, even if that is cited a line off.
	score := 4*likeness + float64(place)/2
	if sharesTopic {
		score++
	}
	if place != sameFile {
		_, share := old.code.support(now.code)
		score += share / 2
	}
	return score
}

// restates reports whether the words alone show b to be a.
func restates(a, b wording, likeness float64) bool {
	return a.terms.likeness(b.terms) >= likeness && !a.otherSubject(b) && !a.otherTopic(b) && !a.swapsWord(b)
}

// namesOwnLine reports whether p's summary names something on its line that is
// neither on o's line nor in o's words.
func namesOwnLine(p, o *profile) bool {
	return slices.ContainsFunc(p.words.terms, func(term string) bool {
		return p.citedTerms.has(term) && !o.citedTerms.has(term) && !o.words.allTerms.has(term)
	})
}
