//go:build !linux

package git

import "io"

// widen does nothing, since only Linux lets a pipe's size be set.
func widen(io.Reader) {}
