//go:build unix

package awake

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func pmset(mainsMinutes, disabled int) map[string]string {
	return map[string]string{"pmset": fmt.Sprintf(`case $* in
"-g custom") printf 'Battery Power:\n sleep   1\nAC Power:\n Sleep On Power Button 1\n displaysleep 10\n sleep   %d\n' ;;
-g) printf 'System-wide power settings:\n SleepDisabled\t\t%d\nCurrently in use:\n sleep   1 (sleep prevented by powerd)\n' ;;
esac`, mainsMinutes, disabled)}
}

func busctl(action string) map[string]string {
	return map[string]string{"busctl": fmt.Sprintf(`echo 's "%s"'`, action)}
}

func gsettings(action string, seconds int) map[string]string {
	return map[string]string{"gsettings": fmt.Sprintf(`case $3 in *-type) echo "'%s'" ;; *-timeout) echo %d ;; esac`, action, seconds)}
}

func TestSleepRisk(t *testing.T) {
	for name, test := range map[string]struct {
		risk    func(context.Context) string
		tools   map[string]string
		desktop string
		want    string
	}{
		"no tools":           {SleepRisk, nil, "GNOME", ""},
		"Mac sleeps":         {macRisk, pmset(15, 0), "", "after 15 min"},
		"only on battery":    {macRisk, pmset(0, 0), "", ""},
		"sleep is disabled":  {macRisk, pmset(15, 1), "", ""},
		"logind suspends":    {logindRisk, busctl("suspend"), "", "IdleAction=suspend"},
		"logind locks":       {logindRisk, busctl("lock"), "", ""},
		"logind ignores":     {logindRisk, busctl("ignore"), "", ""},
		"no system bus":      {logindRisk, map[string]string{"busctl": "echo failed; exit 1"}, "", ""},
		"GNOME suspends":     {gnomeRisk, gsettings("suspend", 900), "ubuntu:GNOME", "after 15 min"},
		"GNOME does nothing": {gnomeRisk, gsettings("nothing", 900), "GNOME", ""},
		"GNOME never idles":  {gnomeRisk, gsettings("suspend", 0), "GNOME", ""},
		"another desktop":    {gnomeRisk, gsettings("suspend", 900), "KDE", ""},
	} {
		t.Run(name, func(t *testing.T) {
			standIns(t, test.tools)
			t.Setenv("XDG_CURRENT_DESKTOP", test.desktop)
			if got := test.risk(t.Context()); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
				t.Errorf("risk = %q, want %q", got, test.want)
			}
		})
	}
}
