package gate

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// FreeBytes is the room left on the disk that holds dir.
func FreeBytes(dir string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	if err != nil {
		return 0, fmt.Errorf("measuring free space in %s: %w", dir, err)
	}
	return free, nil
}
