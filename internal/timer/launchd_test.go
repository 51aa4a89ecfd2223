//go:build unix

package timer

import (
	"os"
	"strings"
	"testing"
)

const agentsDir = "Library/LaunchAgents/"

func TestPropertyList(t *testing.T) {
	agents, err := formatAgents(Plan{
		Binary: "/R&D tools/nightshift", Home: "/state", Log: "/state/timer.log",
		Env: []string{"PATH=/bin"}, Minutes: []int{0, 30}, DigestHour: 7, DigestMinute: 45,
	})
	m := machine{T: t, home: "testdata"}
	m.ok(err)
	for _, a := range agents {
		m.wantFile(a.label+".plist", a.plist)
	}
}

func TestLaunchctlCalls(t *testing.T) {
	m := newMachine(t)
	wantCalls := func(want ...string) {
		t.Helper()
		expand := strings.NewReplacer("GUI", domain(), "DIR", m.path(agentsDir), "; ", "\n")
		m.wantFile("calls", expand.Replace(strings.Join(want, "")))
		m.write("calls", "")
	}
	const (
		loadRun    = "enable GUI/nightshift.run; bootstrap GUI DIR/nightshift.run.plist; "
		loadDigest = "enable GUI/nightshift.digest; bootstrap GUI DIR/nightshift.digest.plist; "
	)
	plan := m.plan()
	m.ok(m.launchd().Install(t.Context(), plan))
	wantCalls(loadRun, loadDigest)

	plan.DigestHour++ // a run in progress goes on
	m.ok(m.launchd().Install(t.Context(), plan))
	wantCalls("bootout GUI/nightshift.digest; ", loadDigest)

	m.ok(os.Remove(m.path(runLabel + ".loaded")))
	m.ok(m.launchd().Install(t.Context(), plan))
	wantCalls(loadRun)

	m.ok(m.launchd().Remove(t.Context()))
	wantCalls("bootout GUI/nightshift.run; bootout GUI/nightshift.digest; ")
}

func TestFailedBootstrapKeepsTheOldBlock(t *testing.T) {
	m := newMachine(t)
	m.write("crontab", oldBlock)
	m.write("fail-bootstrap", "Domain does not support specified action")
	m.wantError(m.launchd().Install(t.Context(), m.plan()), "Domain does not support")
	m.wantFile("crontab", oldBlock)
	m.wantFile(agentsDir+runLabel+".plist", "")
}

func TestDamagedPropertyList(t *testing.T) {
	m := newMachine(t)
	m.write(agentsDir+runLabel+".plist", "<plist><dict>")
	_, _, err := m.launchd().Installed(t.Context())
	m.wantError(err, "is damaged")
	m.ok(m.launchd().Install(t.Context(), m.plan()))
	m.wantInstalled(m.launchd(), m.plan(), true)
}
