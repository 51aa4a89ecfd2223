package sandbox

import (
	"os"
	"strings"
)

// cureFor says what to do about a bubblewrap that cannot start.
func cureFor(complaint string) string {
	return cure(complaint, func(name string) string {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
		return strings.TrimSpace(string(value))
	})
}

func cure(complaint string, sysctl func(name string) string) string {
	switch {
	case strings.Contains(complaint, "Unknown option"):
		return "upgrade bubblewrap to 0.4 or later"
	case sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts user namespaces here, so give bwrap a profile that allows `userns` (see docs/sandbox.md)"
	case sysctl("kernel.unprivileged_userns_clone") == "0":
		return "allow user namespaces with `sudo sysctl kernel.unprivileged_userns_clone=1`"
	case sysctl("user.max_user_namespaces") == "0":
		return "allow user namespaces with `sudo sysctl user.max_user_namespaces=15000`"
	}
	return "if this is a container, let it create user namespaces and mount /proc"
}
