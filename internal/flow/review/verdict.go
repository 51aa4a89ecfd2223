package review

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"nightshift/internal/finding"
	"nightshift/internal/steps"
)

// verdictLine wants the outcome straight after the id, so that "f3 is not refuted"
// refutes nothing.
var verdictLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[^\pL\n]*(?:claim )?(f\d+)[^\pL\pN\n]+(upheld|refuted|unsure)(?:[ *_.,:;()\]|—–-]+(.*))?$`)
})

// structuredVerdicts is refute.schema.json.
type structuredVerdicts struct {
	Verdicts []verdict `json:"verdicts"`
}

type verdict struct {
	ID      scalar `json:"id"`
	Outcome scalar `json:"outcome"`
	Reason  scalar `json:"reason"`
}

func readVerdicts(answer steps.Answer) map[string]finding.Challenge {
	var structured structuredVerdicts
	if !answer.Decode(&structured) || structured.Verdicts == nil {
		for _, m := range verdictLine().FindAllStringSubmatch(answer.Text, -1) {
			structured.Verdicts = append(structured.Verdicts, verdict{ID: scalar(m[1]), Outcome: scalar(m[2]), Reason: scalar(m[3])})
		}
	}
	given := map[string]finding.Challenge{}
	for _, v := range structured.Verdicts {
		outcome, reason := finding.Outcome(v.Outcome.word()), strings.TrimSpace(string(v.Reason))
		// A refutation takes a finding out of sight, so it must say why.
		if outcome == finding.Upheld || outcome == finding.Unsure || outcome == finding.Refuted && strings.ContainsFunc(reason, unicode.IsLetter) {
			id := v.ID.word()
			if first, twice := given[id]; twice && first.Outcome != outcome {
				outcome, reason = finding.Unsure, "the second reviewer gave two verdicts"
			}
			given[id] = finding.Challenge{Outcome: outcome, Reason: reason}
		}
	}
	return given
}
