package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"nightshift/internal/proc"
)

// The descriptors that init gets beyond the usual three.
const (
	controlFD = 3
	stderrFD  = 4 // the program's: init's own is for complaints
)

type initOrders struct {
	Home      string
	Seeds     map[string]string
	Endpoints []string
}

// beInit is the first process inside. It opens the ways out, runs the program,
// and returns as soon as that has exited.
func beInit(argv []string) (int, error) {
	if os.Getpid() != 1 {
		return 0, errors.New("only a sandbox may start this helper")
	}
	// The program hears of a stop through the control socket, or from proc.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	// This keeps the program from tracing us or opening our descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, err
	}
	proc.SealDescriptors()
	var orders initOrders
	env, err := readHelperEnv(&orders)
	if err != nil {
		return 0, err
	}
	if err := sow(orders.Home, orders.Seeds); err != nil {
		return 0, err
	}
	for _, endpoint := range append(orders.Endpoints, proxyAddress) {
		if err := passOut(endpoint); err != nil {
			return 0, err
		}
	}

	// Namespaces do not cover the session's keyring, where Kerberos keeps tickets.
	// A new one belongs to this thread, and so to its child.
	runtime.LockOSThread()
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0) // Where it fails there are no keyrings.
	// In our process group, kill(0) would reach the keeper and the fuse outside.
	attributes := &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, stderrFD}, Sys: &syscall.SysProcAttr{Setpgid: true}}
	pid, err := syscall.ForkExec(argv[0], argv, attributes)
	if err != nil {
		return 0, fmt.Errorf("run %s in the sandbox: %w", argv[0], err)
	}
	go obey(pid)
	return reap(pid)
}

// obey sends SIGTERM for every message, and ends the sandbox when the other end
// of the control socket is closed, by choice or by death.
func obey(group int) {
	control := os.NewFile(controlFD, "control")
	for {
		if _, err := control.Read(make([]byte, 1)); err != nil {
			syscall.Exit(128 + int(syscall.SIGKILL))
		}
		_ = syscall.Kill(-group, syscall.SIGTERM) // It may have just exited.
	}
}

// reap collects orphans until the program itself has exited.
func reap(program int) (int, error) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == program {
			return proc.ExitCode(status), nil
		}
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
	}
}

// passOut listens on a loopback endpoint, and sends the listener outside.
func passOut(endpoint string) error {
	host, port, _ := net.SplitHostPort(endpoint)
	hosts := []string{host}
	if host == "localhost" {
		hosts = []string{"127.0.0.1", "::1"}
	}
	for _, ip := range hosts {
		err := passListener(net.JoinHostPort(ip, port), endpoint)
		switch {
		case errors.Is(err, syscall.EACCES):
			return fmt.Errorf("%s cannot be reached from the sandbox: give that server a port above 1023", endpoint)
		case errors.Is(err, syscall.EADDRINUSE): // by another name for the same endpoint
		case err != nil && (ip == host || ip == hosts[0]): // localhost can do without IPv6
			return fmt.Errorf("listen on %s in the sandbox: %w", endpoint, err)
		}
	}
	return nil
}

// passListener makes bare system calls: package net would first probe the new
// namespace with four more sockets, on every start.
func passListener(address, endpoint string) error {
	local, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	var name unix.Sockaddr = &unix.SockaddrInet6{Addr: local.Addr().As16(), Port: int(local.Port())}
	family := unix.AF_INET6
	if local.Addr().Is4() {
		family, name = unix.AF_INET, &unix.SockaddrInet4{Addr: local.Addr().As4(), Port: int(local.Port())}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.Bind(fd, name); err != nil {
		return err
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return err
	}
	return unix.Sendmsg(controlFD, []byte(endpoint), unix.UnixRights(fd), nil, 0)
}
