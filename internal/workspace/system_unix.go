//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"nightshift/internal/git"
)

// folder is an open folder. Asking it about a child spares the kernel the walk from
// the root, which is most of the cost.
type folder struct {
	file *os.File
	fd   int
	stat git.Stat
}

// openFolder first makes sure that the owner can read and change the folder.
func openFolder(path string) (folder, error) {
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	if err == nil && st.Mode&0o700 != 0o700 {
		err = ownFolder(path)
	}
	fd := -1
	if err == nil {
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	}
	if errors.Is(err, unix.EINTR) {
		return openFolder(path)
	} else if err != nil {
		return folder{}, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return folder{file: os.NewFile(uintptr(fd), path), fd: fd, stat: statOf(&st)}, nil
}

func (f folder) close() { f.file.Close() }

func (f folder) list() (map[string]bool, error) {
	names, err := f.file.Readdirnames(0)
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set, err
}

// child returns an irregular status for a name that is not there.
func (f folder) child(name string) (status, error) {
	var st unix.Stat_t
	err := unix.Fstatat(f.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	now := status{Stat: statOf(&st), kind: fs.ModeIrregular}
	switch kind := st.Mode & unix.S_IFMT; {
	case err == nil && kind == unix.S_IFREG:
		now.kind = 0
	case err == nil && kind == unix.S_IFDIR:
		now.kind = fs.ModeDir
	case err == nil && kind == unix.S_IFLNK:
		now.kind = fs.ModeSymlink
	case errors.Is(err, unix.EINTR):
		return f.child(name)
	case ignoreMissing(err) != nil:
		return now, &fs.PathError{Op: "lstat", Path: f.file.Name() + name, Err: err}
	}
	return now, nil
}

func statOf(st *unix.Stat_t) git.Stat {
	return git.Stat{Changed: st.Ctim.Nano(), Modified: st.Mtim.Nano(), Inode: uint32(st.Ino), Size: uint32(st.Size)}
}

func (l lock) try() (taken bool, err error) {
	err = unix.Flock(int(l.file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("flock", err)
}

// release does not leave it to the close, as a child may share the file.
func (l lock) release() {
	_ = unix.Flock(int(l.file.Fd()), unix.LOCK_UN)
	l.file.Close()
}
