//go:build unix

package browser

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup keeps a script's `kill 0` to its own processes.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

// socketPair stands in for pipes, which another process could open through /proc.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	err = syscall.SetNonblock(fds[0], true) // so that Close interrupts a Read
	return os.NewFile(uintptr(fds[0]), "browser"), os.NewFile(uintptr(fds[1]), "browser"), err
}
