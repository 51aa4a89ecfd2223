package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"nightshift/internal/app"
	"nightshift/internal/report"
)

func logsCommand(s *session) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:     "logs [JOB]",
		Aliases: []string{"log"},
		Short:   "Show a job's transcript, or what the schedule printed",
		Args:    takes(0, 1),
		RunE: s.with(func(cmd *cobra.Command, a *app.App, args []string) error {
			if len(args) == 0 {
				if follow {
					return app.Invalid("--follow needs a job; `nightshift watch` follows them all")
				}
				return s.printLogTail(app.LogPath(a.Home))
			}
			id, err := jobID(args[0])
			if err != nil {
				return err
			}
			return untilInterrupted(a.Transcript(cmd.Context(), id, follow, s.stream(s.out(), report.Everything)))
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "stay until the job stops")
	return cmd
}

func (s *session) printLogTail(path string) error {
	const tailBytes = 16 << 10
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		s.err().Say("The schedule has logged nothing yet. `nightshift logs JOB` shows a job's transcript.")
		return nil
	}
	log, err := os.Open(path)
	if err != nil {
		return err
	}
	defer log.Close()
	_, seekErr := log.Seek(-tailBytes, io.SeekEnd) // fails for a log that is shorter
	tail, err := io.ReadAll(log)
	if seekErr == nil {
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	s.out().Say("%s", s.redactor().String(string(tail)))
	return err
}

func watchCommand(s *session) *cobra.Command {
	var replay uint
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Follow jobs as they run, whoever started them",
		Args:  takes(0, 0),
		RunE: s.with(func(cmd *cobra.Command, a *app.App, _ []string) error {
			return untilInterrupted(a.Watch(cmd.Context(), int(replay), s.stream(s.out(), report.Activity)))
		}),
	}
	cmd.Flags().UintVarP(&replay, "last", "n", 1, "first replay the last `N` finished jobs")
	return cmd
}

// untilInterrupted is for commands whose usual end is Ctrl-C.
func untilInterrupted(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
