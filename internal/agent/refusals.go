package agent

import "nightshift/internal/sandbox"

// refusals follows the hosts that a [Confined] process could not reach. They are
// no part of its transcript, so whoever attaches is told of them all again.
type refusals struct {
	dir  string
	told int
}

func (r *refusals) news() (Notice, bool) {
	hosts := sandbox.Refusals(r.dir)
	if len(hosts) <= r.told {
		return Notice{}, false
	}
	hosts, r.told = hosts[r.told:], len(hosts)
	return Notice{Text: sandbox.Advice(hosts), Refused: hosts}, true
}

// withRefusals names the hosts that may be why a turn failed.
func withRefusals(failure *Failure, hosts []string) *Failure {
	if failure == nil || len(hosts) == 0 {
		return failure
	}
	told := *failure
	told.Message += "; " + sandbox.Advice(hosts)
	return &told
}
