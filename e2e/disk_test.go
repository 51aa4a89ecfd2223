//go:build linux

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDiskFullBeforeATurn(t *testing.T) {
	onSmallDisk(t, func(w *world, fill func() (free func())) {
		w.openShop()
		free := fill()
		for _, name := range []string{"run", "review"} {
			c := w.nightshift(name)
			c.expect(1)
			w.namesTheDisk(c)
		}
		w.equal("model requests", len(w.model.Requests()), 0)

		free()
		w.nightshift("run").succeed()
		w.finished(doneAtOnce)
		w.charged(1, 1)
	})
}

func TestDiskFullInATurn(t *testing.T) {
	onSmallDisk(t, func(w *world, fill func() (free func())) {
		w.openShop()
		run, release := w.midTurn("run", "--stream")
		free := fill()
		release()
		run.expect(1)
		w.namesTheDisk(run)
		w.leaveNoProcess()

		free()
		w.nightshift("run", "--now").succeed()
		w.finished(doneAtOnce)
		w.charged(1, 1)
	})
}

func (w *world) namesTheDisk(c *command) {
	w.Helper()
	if !regexp.MustCompile(`disk.* (is full|has room)|no space left`).MatchString(c.output()) {
		w.Errorf("%q does not say that the disk is full:\n%s", c.Args[1:], c.output())
	}
}

// onSmallDisk is eachAgent with nightshift's home on a disk that the test can fill.
// A mount namespace belongs to a whole process, so each test runs again in its own.
func onSmallDisk(t *testing.T, test func(w *world, fill func() (free func()))) {
	t.Helper()
	const inside = "E2E_MOUNT_NAMESPACE"
	eachAgent(t, func(w *world) {
		if os.Getenv(inside) == "" {
			w.againWithOwnMounts(inside + "=1")
			return
		}
		w.must(os.Mkdir(w.home, 0o700))
		if err := unix.Mount("tmpfs", w.home, "tmpfs", 0, "size=32m,mode=700"); err != nil {
			w.Skipf("no tmpfs can be mounted here: %v", err)
		}
		w.Cleanup(func() { w.must(unix.Unmount(w.home, unix.MNT_DETACH)) })
		// Codex's sandbox refuses a user who has capabilities, and they belong to a thread.
		runtime.LockOSThread()
		w.must(unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))

		test(w, func() func() {
			ballast := filepath.Join(w.home, "ballast")
			if err := os.WriteFile(ballast, make([]byte, 32<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
				w.Fatalf("filling the disk gave %v", err)
			}
			return func() { w.must(os.Remove(ballast)) }
		})
	})
}

func (w *world) againWithOwnMounts(variable string) {
	w.Helper()
	only := "-test.run=^" + strings.ReplaceAll(w.Name(), "/", "$/^") + "$"
	cmd := exec.CommandContext(w.Context(), get(os.Executable())(w), only, "-test.v")
	cmd.Env = append(os.Environ(), variable)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags, cmd.SysProcAttr.AmbientCaps = unix.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_ADMIN}
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	}
	switch out, err := cmd.CombinedOutput(); {
	case cmd.ProcessState == nil:
		w.Skipf("no mount namespace can be made here: %v", err)
	case err != nil:
		w.Fatalf("%v:\n%s", err, out)
	case !strings.Contains(string(out), "--- PASS: "+w.Name()):
		w.Skipf("%s", out)
	}
}
