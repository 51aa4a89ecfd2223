package report

import (
	"strings"
	"testing"

	"nightshift/internal/finding"
	"nightshift/internal/gate"
)

func TestWhatStoppedTheNightNeedsThePerson(t *testing.T) {
	full := Gap{Gate: gate.Disk, Reason: "the disk is full"}
	d := Digest{
		Gaps:     []Gap{full, {Gate: gate.Idle, Reason: "claude is in use"}, full, {Gate: GapError, Reason: "the database is locked"}},
		Projects: []Project{{Name: "shop", Path: "/code/shop", Missing: true}},
	}
	const want = "- the disk is full\n- the database is locked\n- The folder of shop is missing: /code/shop\n"
	if got := d.needs(); got != want {
		t.Errorf("needs = %q, want %q", got, want)
	}
}

func TestALongListOfFindingsIsCutAndSaysSo(t *testing.T) {
	d := Digest{Projects: []Project{{Name: "shop"}}}
	for range listed + 3 {
		d.Raised = append(d.Raised, finding.Record{Project: "shop", State: finding.New, Finding: finding.Finding{Severity: finding.Low, Summary: "nit"}})
	}
	md := d.Markdown()
	if got := strings.Count(md, " nit "); got != highlights+listed || !strings.Contains(md, "… and 3 more") {
		t.Errorf("%d findings are listed in:\n%s", got, md)
	}
}
