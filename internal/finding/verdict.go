package finding

import "strings"

// verdict is how far a block says that there is nothing to report.
type verdict int

const (
	noVerdict   verdict = iota
	partlyClean         // "No critical issues", "No findings in a.go"
	clean               // "No findings."
)

var (
	// The groups are what narrows the statement, and what follows it.
	nothingFound = lazyRegexp(`(?i)(?:^[^\pL\pN"'“]*(?:(?:result|verdict|summary|conclusion)[*]*:[* ]*)?|[.!;] +[*_]*|\b(?:I|we|and|but) )` +
		`(?:(?:there (?:are|were)|found|have|see|identified) (?:no|zero)|no|zero|0|(?:did not|didn.t|could not|couldn.t) find any) ` +
		`((?:[\w-]+ ){0,2}?)(?:findings?|issues?|problems?|bugs?|vulnerabilities|defects?|concerns?|dead links|broken links)` +
		`(?: (?:was |were )?(?:found|identified|detected|to report))?[*_` + "`" + `]*($|\s*[.!,;:—–(-].*| (?:in|for|worth|with) .*)`)
	bareNone  = lazyRegexp(`(?i)^[^\pL\pN]*(?:findings[*]*:[* ]*)?(?:none(?: found| identified)?|n/a|nothing (?:to report|found))[^\pL\pN]*$`)
	exception = lazyRegexp(`(?i)\b(?:but|except|however|apart|besides|other than)\b`)
	// What an agent says when it was kept from reviewing.
	excuse = lazyRegexp(`(?i)(?:\b(?:I|we)(?: was| were| am|.m)? (?:could not|couldn.t|cannot|can.t|unable to|not able to|wasn.t able to)|(?m:^\W*)(?:unable to|could not)) ` +
		`(?:read|access|open|review|inspect)\b|usage limit reached|(?:hit|reached) your [\w ]{0,20}limit`)
)

func readVerdict(b *block) verdict {
	if b.head.Severity == 0 && !b.head.placeLeads {
		return b.verdictIn(b.text)
	}
	if b.head.Line == 0 && b.verdictIn(b.head.Summary) == clean {
		return partlyClean // "High: none", "a.go — no issues"
	}
	return noVerdict
}

func (b *block) verdictIn(text string) verdict {
	if bareNone().MatchString(text) {
		return clean
	}
	m := nothingFound().FindStringSubmatchIndex(text)
	// A finding may well end in "… No problem in the other caller."
	if m == nil || m[0] > 0 && (b.kind == item || b.head.Line > 0 || b.head.Severity != 0) {
		return noVerdict
	}
	narrowing, rest := text[m[2]:m[3]], text[m[4]:m[5]]
	_, namesFile := findReference(rest)
	switch {
	case exception().MatchString(rest):
		return noVerdict
	case narrowing != "" || namesFile && strings.HasPrefix(rest, " "):
		return partlyClean
	}
	return clean
}
