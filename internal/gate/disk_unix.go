//go:build unix

package gate

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// FreeBytes is the room left on the disk that holds dir.
func FreeBytes(dir string) (uint64, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return 0, fmt.Errorf("measuring free space in %s: %w", dir, err)
	}
	return fs.Bavail * uint64(fs.Bsize), nil
}
