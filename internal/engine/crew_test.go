package engine

import "testing"

func TestOnlyAnIdleCrewIsDismissedAndThenTakesNothing(t *testing.T) {
	c := newCrew(t.Context(), nil)
	if !c.take() || c.dismissIfIdleSince(tally{taken: 1}) {
		t.Error("a crew with a job under way was dismissed")
	}
	c.finish()
	if c.dismissIfIdleSince(tally{taken: 1}) {
		t.Error("River got no time to record the last ticket")
	}
	if !c.dismissIfIdleSince(tally{taken: 1, finished: 1}) || c.take() {
		t.Error("an idle crew went on taking tickets")
	}
}
