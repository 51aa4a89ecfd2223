package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"nightshift/internal/agent"
	"nightshift/internal/app"
	"nightshift/internal/report"
)

func statusCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the schedule, budget, coverage and latest jobs", Args: cobra.NoArgs}
	p := s.printer(cmd)
	cmd.RunE = p.with(func(cmd *cobra.Command, a *app.App, _ []string) error {
		status, err := a.Status(cmd.Context())
		if err != nil {
			return err
		}
		return show(p, status, report.Terminal.Status)
	})
	return cmd
}

func agentsCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "agents", Short: "Show each agent's version, login and budget", Args: cobra.NoArgs}
	p := s.printer(cmd)
	cmd.RunE = p.with(func(cmd *cobra.Command, a *app.App, _ []string) error {
		standings, err := a.Agents(cmd.Context())
		if err != nil {
			return err
		}
		return show(p, standings, report.Terminal.Agents)
	})
	return cmd
}

func doctorCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that tonight's work can happen",
		Long:  "Check the config, the disk, the schedule, and each agent as the schedule would find it. No tokens are spent.",
		Args:  cobra.NoArgs,
	}
	p := s.printer(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := s.inspect(cmd.Context())
		if err != nil {
			check := report.Check{Name: "database", Health: report.Failure, Detail: s.redactor().String(err.Error())}
			if codeOf(err) == exitConfig {
				check.Name = "config"
			}
			_ = show(p, []report.Check{check}, report.Terminal.Checks) // the exit code tells the more important fault
			return codeOf(err)
		}
		checks, err := s.preflight(cmd, a)
		if err == nil {
			err = show(p, checks, report.Terminal.Checks)
		}
		if err == nil && slices.ContainsFunc(checks, isFailure) {
			return exitOther
		}
		return err
	}
	return cmd
}

func isFailure(check report.Check) bool { return check.Health == report.Failure }

func (s *session) preflight(cmd *cobra.Command, a *app.App) ([]report.Check, error) {
	schedule := s.schedule()
	agentsIn := func(environ []string) map[string]agent.Agent { return agents(a.Config, a.Home, environ) }
	return a.Doctor(cmd.Context(), schedule, agentsIn), nil
}
