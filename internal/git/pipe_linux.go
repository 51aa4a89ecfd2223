package git

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// widen lets git write a long listing in one go. With the usual 64 KB, it and its
// reader take turns, and on a busy machine each turn waits for a processor.
func widen(pipe io.Reader) {
	if conn, ok := pipe.(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			// A megabyte is the default limit. Under a lower one the pipe stays as it is.
			_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
		}
	}
}
