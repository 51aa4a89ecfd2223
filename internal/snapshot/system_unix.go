//go:build unix

package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cursor reaches the files below a root one folder at a time, so that it follows
// no symbolic link, not even one that appears while it works. It keeps the
// folders of the last path open, which makes sorted paths cheap. os.Root would
// follow links within the root, and open every folder anew for each file.
type cursor struct {
	folders []openFolder // the root first
}

type openFolder struct {
	path string
	fd   int
}

func openCursor(root string) (*cursor, error) {
	fd, err := openAt(unix.AT_FDCWD, root, unix.O_DIRECTORY)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: root, Err: err}
	}
	return &cursor{folders: []openFolder{{fd: fd}}}, nil
}

func (c *cursor) close() {
	for _, folder := range c.folders {
		unix.Close(folder.fd)
	}
}

// enter opens the folder that holds path, and returns it with the base name.
func (c *cursor) enter(path string) (fd int, name string, err error) {
	top := c.folders[len(c.folders)-1]
	for top.path != "" && !isBelow(path, top.path) {
		unix.Close(top.fd)
		c.folders = c.folders[:len(c.folders)-1]
		top = c.folders[len(c.folders)-1]
	}
	name = strings.TrimPrefix(path[len(top.path):], "/")
	for {
		folder, rest, deeper := strings.Cut(name, "/")
		if !deeper {
			return top.fd, name, nil
		}
		if fd, err = openAt(top.fd, folder, unix.O_DIRECTORY); err != nil {
			return 0, "", err
		}
		top, name = openFolder{path: path[:len(path)-len(rest)-1], fd: fd}, rest
		c.folders = append(c.folders, top)
	}
}

func (c *cursor) stat(path string) status {
	folder, name, err := c.enter(path)
	if err != nil {
		return failed(err)
	}
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstatat(folder, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return failed(err)
	}
	return statusOf(&st)
}

// open returns the status of path and, if it is a regular file, the open file.
func (c *cursor) open(path string) (*os.File, status) {
	folder, name, err := c.enter(path)
	if err != nil {
		return nil, failed(err)
	}
	fd, err := openAt(folder, name, unix.O_NONBLOCK) // it may have become a FIFO
	if err != nil {
		return nil, failed(err)
	}
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstat(fd, &st) }); err != nil || statusOf(&st).shape != shapeFile {
		unix.Close(fd)
		return nil, status{shape: shapeOther}
	}
	return os.NewFile(uintptr(fd), path), statusOf(&st)
}

func openAt(folder int, name string, flags int) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = unix.Openat(folder, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	return fd, err
}

// uninterrupted repeats a call that a signal cut short, as on network mounts.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func failed(err error) status {
	// The last two mean that a file or a link stands where a folder was.
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return status{shape: shapeMissing}
	}
	return status{shape: shapeOther}
}

func statusOf(st *unix.Stat_t) status {
	s := status{shape: shapeOther, stamp: stamp{size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), inode: st.Ino}}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.shape = shapeFile
	case unix.S_IFDIR:
		s.shape = shapeFolder
	case unix.S_IFLNK:
		s.shape = shapeSymlink
	}
	return s
}

// uptime errs on the short side: Linux leaves out the time asleep.
func uptime() time.Duration {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) != nil {
		return 0
	}
	return time.Duration(now.Nano())
}
