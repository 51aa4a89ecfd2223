//go:build unix

package workspace

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"nightshift/internal/git"
)

// openFolder returns a folder and the type of each child, after it has made sure
// that the owner can read and change it.
func openFolder(path string) (*os.File, map[string]fs.FileMode, error) {
	if err := ownFolder(path); err != nil {
		return nil, nil, err
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	entries, err := dir.ReadDir(0)
	if err != nil {
		return nil, nil, errors.Join(err, dir.Close())
	}
	children := make(map[string]fs.FileMode, len(entries))
	for _, entry := range entries {
		children[entry.Name()] = entry.Type()
	}
	return dir, children, nil
}

// statAt spares the kernel the walk from the root to dir, which is most of the cost.
func statAt(dir *os.File, name string) (git.Stat, error) {
	var st unix.Stat_t
	err := unix.Fstatat(int(dir.Fd()), name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return git.Stat{Changed: st.Ctim.Nano(), Modified: st.Mtim.Nano(), Inode: uint32(st.Ino), Size: uint32(st.Size)}, err
}
