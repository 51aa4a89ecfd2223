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
	path string
	fd   int
	stat git.Stat
}

// openFolder also makes sure that the owner can read and change the folder.
func openFolder(path string) (folder, error) {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC
	fd, err := unix.Open(path, flags, 0)
	for errors.Is(err, unix.EINTR) {
		fd, err = unix.Open(path, flags, 0)
	}
	if errors.Is(err, unix.EACCES) && ownFolder(path) == nil {
		fd, err = unix.Open(path, flags, 0)
	}
	if err != nil {
		return folder{}, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	var st unix.Stat_t
	if err = os.NewSyscallError("fstat", unix.Fstat(fd, &st)); err == nil && st.Mode&0o700 != 0o700 {
		err = ownFolder(path)
	}
	if err != nil {
		return folder{}, errors.Join(err, unix.Close(fd))
	}
	return folder{path: path, fd: fd, stat: statOf(&st)}, nil
}

func (f folder) close() { unix.Close(f.fd) }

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
		return now, &fs.PathError{Op: "lstat", Path: f.path + name, Err: err}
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
