//go:build unix

package timer

import (
	"os"
	"testing"
)

const oldBlock = "# nightshift (managed — edit via `nightshift init`)\n" +
	"0 * * * * /opt/my tools/nightshift run >> /tmp/nightshift-cron.log 2>&1\n" +
	"30 7 * * * /opt/my tools/nightshift digest >> /tmp/nightshift-cron.log 2>&1\n" +
	"# end nightshift\n"

func eachTimer(t *testing.T, test func(m machine, timer Timer)) {
	t.Helper()
	for _, build := range []func(machine) Timer{machine.cron, machine.launchd} {
		t.Run(build(machine{}).Name(), func(t *testing.T) {
			m := newMachine(t)
			test(m, build(m))
		})
	}
}

func TestLifeCycle(t *testing.T) {
	eachTimer(t, func(m machine, timer Timer) {
		m.wantInstalled(timer, Plan{}, false)
		m.ok(timer.Remove(m.Context()))
		m.write("state/logs/timer.log", "earlier\n")

		plan := m.plan()
		for _, variable := range []string{"EMPTY=", `ODD= <&> "it's" 100% \ é `} {
			plan.Env = append(plan.Env, variable)
			m.ok(timer.Install(m.Context(), plan))
			m.wantInstalled(timer, plan, true)
		}
		m.wantPrivate("state/logs/timer.log")
		m.wantFile("state/logs/timer.log", "earlier\n")

		m.ok(timer.Remove(m.Context()))
		m.wantInstalled(timer, Plan{}, false)
	})
}

func TestOldBlockIsReadAndReplaced(t *testing.T) {
	eachTimer(t, func(m machine, timer Timer) {
		const before, after = "MAILTO=dev\n", "@daily backup\n"
		m.write("crontab", before+oldBlock+after)
		m.wantInstalled(timer, Plan{
			Binary: "/opt/my tools/nightshift", Log: "/tmp/nightshift-cron.log", Minutes: []int{0}, DigestHour: 7, DigestMinute: 30,
		}, true)

		m.ok(timer.Install(m.Context(), m.plan()))
		m.wantInstalled(timer, m.plan(), true)
		want := before + after
		if timer.Name() == "cron" {
			want = m.preview() + want
		}
		m.wantFile("crontab", want)
		m.wantFile("state/"+backupFile, before+oldBlock+after)
	})
}

func TestBadPlansAreRefused(t *testing.T) {
	eachTimer(t, func(m machine, timer Timer) {
		for _, test := range []struct {
			want  string
			spoil func(*Plan)
		}{
			{"line break", func(p *Plan) { p.Binary += "\n* * * * * other" }},
			{"line break", func(p *Plan) { p.Env = []string{"PATH=/bin\r"} }},
			{"absolute", func(p *Plan) { p.Binary = "nightshift" }},
			{"absolute", func(p *Plan) { p.Home = "" }},
			{"inside", func(p *Plan) { p.Log = p.Home + "-other/timer.log" }},
			{"inside", func(p *Plan) { p.Log = p.Home }},
			{"NAME=value", func(p *Plan) { p.Env = []string{"PATH"} }},
			{"NAME=value", func(p *Plan) { p.Env = []string{"-S=x"} }},
			{"at least one", func(p *Plan) { p.Minutes = nil }},
			{"0 to 59", func(p *Plan) { p.Minutes = []int{0, 60} }},
			{"24:45", func(p *Plan) { p.DigestHour = 24 }},
		} {
			plan := m.plan()
			test.spoil(&plan)
			m.wantError(timer.Install(m.Context(), plan), test.want)
			_, err := timer.Preview(plan)
			m.wantError(err, test.want)
		}
		m.wantInstalled(timer, Plan{}, false)
	})
}

func TestNewFindsToolsOnTheGivenPath(t *testing.T) {
	m := newMachine(t)
	m.ok(os.Remove(m.path("bin/crontab")))
	m.ok(os.Remove(m.path("bin/launchctl")))
	timer := New(m.environ)
	m.wantError(timer.Install(t.Context(), m.plan()), "not found")
	m.ok(timer.Remove(t.Context()))
	m.wantInstalled(timer, Plan{}, false)
}

func TestEnviron(t *testing.T) {
	plan := Plan{Home: "/state", Env: []string{"PATH=/opt/bin", "NIGHTSHIFT_HOME=/stale"}}
	current := []string{"HOME=/home/dev", "USER=dev", "SHELL=/bin/zsh", "PATH=/fancy", "API_KEY=secret"}
	got := environment(plan.Environ(current))
	for name, want := range map[string]string{
		"HOME": "/home/dev", "LOGNAME": "dev", "SHELL": "/bin/sh", "PATH": "/opt/bin", "NIGHTSHIFT_HOME": "/state", "API_KEY": "",
	} {
		if got.get(name) != want {
			t.Errorf("%s = %q, want %q", name, got.get(name), want)
		}
	}
	if old := environment(Plan{}.Environ(current)); old.get("PATH") == "/fancy" || old.get("PATH") == "" {
		t.Errorf("a plan without PATH gets %q", old.get("PATH"))
	}
}
