package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"nightshift/internal/app"
	"nightshift/internal/report"
	"nightshift/internal/store"
)

// withList is [session.with] for a command whose one argument, if any, names a list.
func (s *session) withList(run func(context.Context, *app.App, store.List) error) func(*cobra.Command, []string) error {
	return s.with(func(cmd *cobra.Command, a *app.App, args []string) error {
		list, err := a.FindList(cmd.Context(), cmp.Or(args...))
		if err != nil {
			return err
		}
		return run(cmd.Context(), a, list)
	})
}

func (s *session) listReport(cmd *cobra.Command, render func(report.Terminal, report.List)) *cobra.Command {
	p := s.printer(cmd)
	cmd.Args = takes(0, 1)
	cmd.RunE = s.withList(func(ctx context.Context, a *app.App, list store.List) error {
		status, err := a.List(ctx, list.ID)
		if err != nil {
			return err
		}
		return show(p, status, render)
	})
	return cmd
}

func todoStatusCommand(s *session) *cobra.Command {
	return s.listReport(&cobra.Command{Use: "status [LIST]", Short: "Show where each task stands"}, report.Terminal.List)
}

func todoReviewCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "review [LIST]", Short: "Print the morning report, with a checklist of what is not proven"}
	return s.listReport(cmd, func(t report.Terminal, list report.List) { _, _ = io.WriteString(t.Out, list.Markdown(t.Now)) })
}

func todoTailCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "tail [LIST]",
		Short: "Print a list's log, and follow it while the list runs",
		Args:  takes(0, 1),
		RunE: s.withList(func(ctx context.Context, a *app.App, list store.List) error {
			return untilInterrupted(a.TailList(ctx, list.ID, 0, s.out().Event))
		}),
	}
}

func todoStopCommand(s *session) *cobra.Command {
	var cancel bool
	cmd := &cobra.Command{
		Use:   "stop [LIST]",
		Short: "Stop a list and its agents; `resume` goes on from there",
		Args:  takes(0, 1),
		RunE: s.withList(func(ctx context.Context, a *app.App, list store.List) error {
			words := "%s has stopped. `nightshift todo resume` carries on."
			if cancel {
				words = "%s has no unfinished jobs any more. `nightshift todo status` says where their work is."
			} else if !a.Todo.Driven(list) {
				s.out().Say("%s is not running.", list.Name)
				return nil
			}
			err := a.StopList(ctx, list, cancel)
			if err == nil {
				s.out().Say(words, list.Name)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&cancel, "cancel", false, "also cancel its unfinished jobs; their edits go to side branches")
	return cmd
}
