//go:build unix

package timer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The stand-ins keep their state in HOME, and fail if a file there says how.
const (
	crontabScript = `
if [ -f "$HOME/fail$1" ]; then cat "$HOME/fail$1" >&2; exit 1; fi
case $1 in
-l) cat "$HOME/crontab" 2>/dev/null || { echo "no crontab for dev" >&2; exit 1; } ;;
-) cat >"$HOME/crontab" ;;
*) exit 64 ;;
esac`

	// Like the real one, it still knows a label for a while after bootout.
	launchctlScript = `
[ "$1" = print ] || echo "$*" >>"$HOME/calls"
if [ -f "$HOME/fail-$1" ]; then cat "$HOME/fail-$1" >&2; exit 125; fi
state=$HOME/$(basename "${3:-$2}" .plist)
case $1 in
print) [ -f "$state.loaded" ] || rm "$state.leaving" || exit 113 ;;
bootout) mv "$state.loaded" "$state.leaving" || exit 3 ;;
bootstrap) [ -f "$3" ] && [ ! -f "$state.loaded" ] && [ ! -f "$state.leaving" ] && : >"$state.loaded" || exit 5 ;;
enable) ;;
*) exit 64 ;;
esac`
)

// machine is a user's home, with a PATH that holds the stand-ins alone.
type machine struct {
	*testing.T
	home    string
	environ []string
}

func newMachine(t *testing.T) machine {
	t.Helper()
	home := t.TempDir()
	m := machine{t, home, []string{"HOME=" + home, "USER=dev", "PATH=" + filepath.Join(home, "bin")}}
	m.script("bin/crontab", "PATH=/usr/bin:/bin"+crontabScript)
	m.script("bin/launchctl", "PATH=/usr/bin:/bin"+launchctlScript)
	return m
}

func (m machine) cron() Timer    { return cron{environ: m.environ} }
func (m machine) launchd() Timer { return launchd{m.environ, cron{environ: m.environ}} }

func (m machine) plan() Plan {
	return Plan{
		Binary: m.path("my tools/nightshift"), Home: m.path("state"), Log: m.path("state/logs/timer.log"),
		Env: []string{"PATH=/opt/node 22/bin:/usr/bin:/bin"}, Minutes: []int{0, 30}, DigestHour: 7, DigestMinute: 45,
	}
}

func (m machine) path(name string) string { return filepath.Join(m.home, name) }

func (m machine) script(name, body string) {
	m.write(name, "#!/bin/sh\n"+body+"\n")
	m.ok(os.Chmod(m.path(name), 0o755))
}

func (m machine) write(name, content string) {
	m.ok(os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	m.ok(os.WriteFile(m.path(name), []byte(content), 0o644))
}

// read is empty for a missing file.
func (m machine) read(name string) string {
	data, _ := os.ReadFile(m.path(name))
	return string(data)
}

func (m machine) ok(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) wantError(err error, part string) {
	m.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		m.Errorf("error = %v, want one with %q", err, part)
	}
}

func (m machine) wantFile(name, want string) {
	m.Helper()
	if diff := cmp.Diff(want, m.read(name)); diff != "" {
		m.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func (m machine) wantPrivate(name string) {
	m.Helper()
	info, err := os.Stat(m.path(name))
	m.ok(err)
	if info.Mode() != 0o600 {
		m.Errorf("%s has mode %v", name, info.Mode())
	}
}

func (m machine) wantInstalled(timer Timer, want Plan, wantFound bool) {
	m.Helper()
	got, found, err := timer.Installed(m.Context())
	m.ok(err)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || found != wantFound {
		m.Errorf("installed: %v (-want +got):\n%s", found, diff)
	}
}
