package awake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// SleepRisk says, with the cure, that the machine is set to sleep when it is
// idle on mains power. It is empty if the machine is not, or nothing tells.
func SleepRisk(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if runtime.GOOS == "darwin" {
		return macRisk(ctx)
	}
	return cmp.Or(logindRisk(ctx), gnomeRisk(ctx))
}

func macRisk(ctx context.Context) string {
	_, mains, _ := strings.Cut(output(ctx, "pmset", "-g", "custom"), "AC Power:")
	minutes := pmsetValue(mains, "sleep")
	if minutes == 0 || pmsetValue(output(ctx, "pmset", "-g"), "SleepDisabled") == 1 {
		return ""
	}
	return fmt.Sprintf("This Mac sleeps after %d min idle, and no run starts while it sleeps: "+
		"run `sudo pmset -c sleep 0`, and leave it plugged in with the lid open.", minutes)
}

// pmsetValue is the number on the first line that names the setting, or zero.
func pmsetValue(report, setting string) int {
	for line := range strings.Lines(report) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == setting {
			value, _ := strconv.Atoi(fields[1])
			return value
		}
	}
	return 0
}

func logindRisk(ctx context.Context) string {
	reply := output(ctx, "busctl", "get-property",
		"org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager", "IdleAction")
	action := strings.Trim(strings.TrimPrefix(reply, "s "), `"`)
	if action == "" || action == "ignore" || action == "lock" {
		return ""
	}
	return fmt.Sprintf("This machine has IdleAction=%s, and no run starts while it is down: "+
		"set IdleAction=ignore in /etc/systemd/logind.conf and reboot.", action)
}

func gnomeRisk(ctx context.Context) string {
	const schema, action = "org.gnome.settings-daemon.plugins.power", "sleep-inactive-ac-type"
	// Where GNOME is installed but not in use, its settings mean nothing.
	if !strings.Contains(os.Getenv("XDG_CURRENT_DESKTOP"), "GNOME") {
		return ""
	}
	switch output(ctx, "gsettings", "get", schema, action) {
	case "'suspend'", "'hibernate'", "'shutdown'":
	default:
		return ""
	}
	seconds, _ := strconv.Atoi(output(ctx, "gsettings", "get", schema, "sleep-inactive-ac-timeout"))
	if seconds <= 0 {
		return ""
	}
	return fmt.Sprintf("GNOME puts this machine to sleep after %d min idle, and no run starts while it sleeps: "+
		"run `gsettings set %s %s nothing`.", (seconds+59)/60, schema, action)
}
