//go:build unix

package app

import (
	"testing"

	"nightshift/internal/config"
)

func TestTheTimerNeverStartsAProgramThatGoWillDelete(t *testing.T) {
	for executable, want := range map[string]string{
		"/opt/bin/nightshift":                  "/opt/bin/nightshift",
		"/tmp/go-build123/b001/exe/nightshift": "/state/bin/nightshift",
		"/cache/go-build/4f/4f1-d/nightshift":  "/state/bin/nightshift",
	} {
		if got := (Schedule{Executable: executable}).Plan(&config.Config{}, "/state").Binary; got != want {
			t.Errorf("for %s the timer starts %s, want %s", executable, got, want)
		}
	}
}
