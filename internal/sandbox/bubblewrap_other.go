//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

var errNotLinux = errors.New("bubblewrap runs on Linux only")

func (*cell) runBubblewrap(context.Context, program) (int, error) { return 0, errNotLinux }

func beInit([]string) (int, error) { return 0, errNotLinux }
