//go:build !linux

package browser

// shield has nothing to do where there is no /proc.
func shield() error { return nil }
