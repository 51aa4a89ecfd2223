//go:build !unix

package snapshot

import (
	"errors"
	"os"
	"time"
)

// cursor needs openat, so none can be opened here.
type cursor struct{}

func openCursor(string) (*cursor, error) {
	return nil, errors.New("reviews need Linux or macOS: on Windows, use WSL")
}

func (*cursor) close()                         {}
func (*cursor) stat(string) status             { return status{} }
func (*cursor) open(string) (*os.File, status) { return nil, status{} }

func uptime() time.Duration { return 0 }
