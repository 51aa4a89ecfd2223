package cli

import (
	"encoding/json"
	"os"
	"time"

	"github.com/spf13/cobra"

	"nightshift/internal/app"
	"nightshift/internal/report"
)

func checkCommand(s *session) *cobra.Command {
	var (
		request         app.CheckRequest
		rounds, seconds uint
		forever         bool
	)
	cmd := &cobra.Command{
		Use:   "check [PATH]",
		Short: "Run a project's check as a job would, with no agent",
		Long:  "Run the project's check in the sandbox, on a copy of your files as they are now.\nIt exits 1 if a round fails. With --json, each round is a line.",
		Args:  takes(0, 1),
	}
	p := s.printer(cmd)
	cmd.RunE = s.with(func(cmd *cobra.Command, a *app.App, args []string) error {
		cwd, _ := os.Getwd() // the project cannot be found without it, which says so
		if request.Dir = app.ProjectAround(cmd.Context(), cwd); len(args) > 0 {
			request.Dir = args[0]
		}
		if request.Rounds, request.Interval = int(rounds), time.Duration(seconds)*time.Second; forever {
			request.Rounds = 0
		}
		passed, err := a.Check(cmd.Context(), request, func(round report.Round) {
			if p.json {
				_ = json.NewEncoder(s.Stdout).Encode(round) // the exit code still tells
			} else {
				s.out().Round(round)
			}
		})
		if request.Rounds == 0 {
			err = untilInterrupted(err)
		}
		if err == nil && !passed {
			return exitOther
		}
		return err
	})
	flags := cmd.Flags()
	flags.UintVarP(&rounds, "rounds", "n", 1, "run it `N` times; 0 is until Ctrl-C")
	flags.BoolVarP(&forever, "forever", "f", false, "short for --rounds 0")
	flags.UintVarP(&seconds, "interval", "i", 0, "wait `SECONDS` between rounds")
	flags.BoolVarP(&request.Quick, "quick", "q", false, "leave out builds and the like")
	flags.BoolVar(&request.KeepGoing, "no-fail-fast", false, "go on after a step or a round has failed")
	flags.BoolVar(&request.Head, "head", false, "check HEAD, without your uncommitted edits")
	return cmd
}
