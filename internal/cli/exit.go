package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"nightshift/internal/agent"
	"nightshift/internal/app"
	"nightshift/internal/config"
	"nightshift/internal/flow/review"
	"nightshift/internal/report"
	"nightshift/internal/snapshot"
	"nightshift/internal/store"
)

// exitCode is also the error of a command that has already said what went wrong.
type exitCode int

// The exit codes are documented, and scripts rely on them.
const (
	exitOK       exitCode = 0
	exitOther    exitCode = 1
	exitConfig   exitCode = 2
	exitAuth     exitCode = 3
	exitAgent    exitCode = 6
	exitProtocol exitCode = 7
	exitInvalid  exitCode = 8
	exitNotFound exitCode = 9
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// exit is the one place where an error becomes a message and an exit code.
func (s *session) exit(cmd *cobra.Command, err error) int {
	if code, said := errors.AsType[exitCode](err); said || err == nil {
		return int(code)
	}
	if !s.parsed {
		s.err().Say("nightshift: %s\nRun `%s --help` for usage.", s.redactor().String(err.Error()), cmd.CommandPath())
		return int(exitInvalid)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	s.err().Say("nightshift: %s", s.redactor().String(err.Error()))
	return int(codeOf(err))
}

func codeOf(err error) exitCode {
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return codeOfCause(string(failure.Kind))
	}
	_, badConfig := errors.AsType[*config.Error](err)
	_, invalid := errors.AsType[*app.InvalidError](err)
	switch {
	case badConfig, errors.Is(err, app.ErrNoProjects):
		return exitConfig
	case invalid:
		return exitInvalid
	case errors.Is(err, store.ErrNotFound), errors.Is(err, snapshot.ErrMissingProject):
		return exitNotFound
	}
	return exitOther
}

func codeOfCause(cause string) exitCode {
	switch agent.FailureKind(cause) {
	case agent.Auth:
		return exitAuth
	case agent.Refused, review.CauseUnusable:
		return exitProtocol
	case review.CauseInput:
		return exitInvalid
	case agent.NotInstalled, agent.OutOfQuota, agent.Unavailable, agent.Stalled, agent.TimedOut, agent.Crashed,
		agent.Interrupted, agent.ContextFull, agent.LostConversation, agent.TurnFailed:
		return exitAgent
	}
	return exitOther
}

// firstFailure is the exit code for the first job that bad accepts, or nil.
func firstFailure(jobs []report.Job, bad func(report.Job) bool) error {
	if i := slices.IndexFunc(jobs, bad); i >= 0 {
		return codeOfCause(jobs[i].Cause)
	}
	return nil
}
