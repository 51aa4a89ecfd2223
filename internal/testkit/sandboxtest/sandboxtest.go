// Package sandboxtest gives tests a real sandbox. The package's TestMain must
// call [sandbox.Main] first.
package sandboxtest

import (
	"errors"
	"os"
	"testing"

	"nightshift/internal/sandbox"
)

// New is a sandbox with the test's own environment and an empty nightshift home.
func New(tb testing.TB) *sandbox.Sandbox {
	tb.Helper()
	return With(tb, sandbox.Options{Environ: os.Environ(), Home: tb.TempDir()})
}

// With is a sandbox with the given options. Where the machine can make none the
// test is skipped, unless CI is set: there, nothing may go untested in silence.
func With(tb testing.TB, options sandbox.Options) *sandbox.Sandbox {
	tb.Helper()
	s := sandbox.New(options)
	err := s.Ready(tb.Context())
	if _, unavailable := errors.AsType[*sandbox.UnavailableError](err); unavailable && os.Getenv("CI") == "" {
		tb.Skip(err)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return s
}
