package browser

import "golang.org/x/sys/unix"

// shield keeps the server from tracing us, and from opening our output through /proc.
func shield() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
