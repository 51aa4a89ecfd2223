package realagent

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// The test binary runs three times: outside, to make the namespace; entering,
// with the privilege to bring loopback up; and inside, without it.
const (
	stageVariable = "REALAGENT_STAGE"
	entering      = "entering"
	inside        = "inside"

	// exitNoLoopback tells the outer run that the namespace is of no use.
	exitNoLoopback = 97
)

// isolate returns nil only in a process that is inside the namespace. The one
// that made it exits with the tests' status.
func isolate() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	stage := os.Getenv(stageVariable)
	if stage == inside {
		return onlyLoopback()
	}
	runtime.LockOSThread() // the death signal and the capabilities belong to a thread
	if stage == entering {
		fmt.Fprintln(os.Stderr, "realagent:", enter(self))
		os.Exit(exitNoLoopback)
	}
	uid, gid := os.Getuid(), os.Getgid()
	for _, attr := range []*syscall.SysProcAttr{
		{Cloneflags: unix.CLONE_NEWNET},
		{
			Cloneflags:  unix.CLONE_NEWNET | unix.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
			AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
		},
	} {
		attr.Pdeathsig = unix.SIGKILL
		cmd := &exec.Cmd{
			Path: self, Args: os.Args, Env: append(os.Environ(), stageVariable+"="+entering),
			Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: attr,
		}
		if err = cmd.Run(); cmd.ProcessState != nil && cmd.ProcessState.ExitCode() != exitNoLoopback {
			os.Exit(cmd.ProcessState.ExitCode())
		}
	}
	return fmt.Errorf("no network namespace can be made to keep them offline: %w", err)
}

// enter returns only if it fails.
func enter(self string) error {
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring loopback up: %w", err)
	}
	// Bubblewrap, Codex's sandbox, refuses a user who has capabilities.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := os.Setenv(stageVariable, inside); err != nil {
		return err
	}
	return syscall.Exec(self, os.Args, os.Environ())
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// onlyLoopback checks what the environment claims.
func onlyLoopback() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return errors.New("the network interface " + i.Name + " is up: unset " + stageVariable)
		}
	}
	return nil
}
