//go:build unix

package timer

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func (m machine) preview() string {
	m.Helper()
	block, err := m.cron().Preview(m.plan())
	m.ok(err)
	return block
}

func TestUserLinesStayByteForByte(t *testing.T) {
	const theirs = "\n# caf\xe9 \r\nSHELL=/bin/false\n\t5 4 * * *  date +\\%F  \n# end nightshift\n\n\n# no newline"
	m := newMachine(t)
	m.write("crontab", theirs)
	for range 2 {
		m.ok(m.cron().Install(t.Context(), m.plan()))
		m.wantFile("crontab", m.preview()+theirs)
		m.wantFile("state/"+backupFile, theirs)
	}
	m.wantPrivate("state/" + backupFile)

	m.ok(m.cron().Remove(t.Context()))
	m.wantFile("crontab", theirs)
	m.wantFile("state/"+backupFile, m.preview()+theirs)
}

func TestRepeatedAndResavedBlocksBecomeOne(t *testing.T) {
	m := newMachine(t)
	m.write("crontab", oldBlock+"@daily backup\n"+strings.NewReplacer("\n", " \r\n", "—", "-").Replace(oldBlock))
	m.ok(m.cron().Install(t.Context(), m.plan()))
	m.wantFile("crontab", m.preview()+"@daily backup\n")
}

func TestRemoveAfterHomeIsGone(t *testing.T) {
	m := newMachine(t)
	m.ok(m.cron().Install(t.Context(), m.plan()))
	m.ok(os.RemoveAll(m.plan().Home))
	m.ok(m.cron().Remove(t.Context()))
	m.wantFile("crontab", "")
}

func TestNoCrontabAnswers(t *testing.T) {
	for _, answer := range []string{
		"no crontab for dev", "crontab: no crontab for dev", "crontab: can't open 'dev': No such file or directory",
	} {
		m := newMachine(t)
		m.write("fail-l", answer+"\n")
		m.ok(m.cron().Install(t.Context(), m.plan()))
		m.wantFile("crontab", m.preview())
	}
}

// wantLeftAlone checks that every operation fails and changes nothing.
func (m machine) wantLeftAlone(crontab, cause string) {
	m.Helper()
	m.write("crontab", crontab)
	m.wantError(m.cron().Install(m.Context(), m.plan()), cause)
	m.wantError(m.cron().Remove(m.Context()), cause)
	_, _, err := m.cron().Installed(m.Context())
	m.wantError(err, cause)
	m.wantFile("crontab", crontab)
}

func TestUnreadableCrontabIsNotAnEmptyOne(t *testing.T) {
	for _, answer := range []string{
		"",
		"crontabs/dev/: fopen: Permission denied",
		"You (dev) are not allowed to use this program (crontab)",
		"crontab: can't open 'dev': Permission denied",
		"crontab: can't change directory to '/var/spool/cron/crontabs': No such file or directory",
	} {
		m := newMachine(t)
		m.write("fail-l", answer)
		m.wantLeftAlone("@daily backup\n", answer)
	}
}

func TestMissingEndMarkerDeletesNothing(t *testing.T) {
	unended := "MAILTO=dev\n" + strings.TrimSuffix(oldBlock, endMarker+"\n") + "@daily backup\n"
	newMachine(t).wantLeftAlone(unended, "line 2")
	newMachine(t).wantLeftAlone(unended+oldBlock, "line 2")
}

func TestFailedWritesAreReported(t *testing.T) {
	m := newMachine(t)
	m.write("crontab", "@daily backup\n")
	m.write("fail-", "No space left on device")
	m.wantError(m.cron().Install(t.Context(), m.plan()), "No space left")

	m = newMachine(t)
	m.write("crontab", "@daily backup\n")
	m.write("state/"+backupFile+"/in the way", "")
	m.wantError(m.cron().Install(t.Context(), m.plan()), "cannot back up")
	m.wantFile("crontab", "@daily backup\n")
}

func TestLongPathIsRefused(t *testing.T) {
	m := newMachine(t)
	plan := m.plan()
	plan.Env = []string{"PATH=" + strings.Repeat("/opt/tool:", 90)}
	m.wantError(m.cron().Install(t.Context(), plan), "PATH takes 900")
}

func TestRunning(t *testing.T) {
	const init = "proc/1/cmdline"
	for name, test := range map[string]struct {
		files map[string]string
		want  bool
	}{
		"Debian":       {map[string]string{init: "init", "proc/9/cmdline": "/usr/sbin/cron\x00-f\x00"}, true},
		"BusyBox":      {map[string]string{init: "/bin/busybox\x00crond\x00"}, true},
		"systemd-cron": {map[string]string{init: "init", "usr/lib/systemd/system/cron.target": ""}, true},
		"hidden":       {map[string]string{"proc/9/cmdline": "bash\x00"}, true},
		"stopped":      {map[string]string{init: "init", "proc/9/cmdline": "man\x00cron\x00"}, false},
	} {
		root := fstest.MapFS{}
		for path, content := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := (cron{root: root}).Running(t.Context()); got != test.want {
			t.Errorf("%s: Running = %v", name, got)
		}
	}
}
