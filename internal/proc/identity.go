package proc

import (
	"fmt"
	"os"
)

// Identity names one process for good, where a pid alone is soon another's.
type Identity struct {
	PID int `json:"pid"`
	// Started is opaque. It differs after a pid is reused or the machine reboots.
	Started string `json:"started"`
}

// Self identifies the calling process.
func Self() (Identity, error) {
	return identify(os.Getpid())
}

// Alive reports whether the process still runs. A zombie does not.
func (id Identity) Alive() bool {
	now, err := lookup(id.PID)
	return err == nil && now.Identity == id && !now.zombie
}

func identify(pid int) (Identity, error) {
	found, err := lookup(pid)
	if err != nil {
		return Identity{}, fmt.Errorf("identify process %d: %w", pid, err)
	}
	return found.Identity, nil
}

// signal reaches this process or none. On Linux the handle is a pidfd, so a pid
// cannot change hands between the check and the signal.
func (id Identity) signal(sig os.Signal) {
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // it cannot fail on Unix
	if id.Alive() {
		_ = handle.Signal(sig) // Stop reports whatever survives.
	}
}
