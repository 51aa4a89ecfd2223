package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nightshift/internal/app"
	"nightshift/internal/atomicfile"
	"nightshift/internal/config"
	"nightshift/internal/flow/review"
	"nightshift/internal/gate"
	"nightshift/internal/git"
	"nightshift/internal/report"
	"nightshift/internal/text"
)

type initOptions struct {
	paths, tasks, agents, windows []string
	idleMinutes                   uint
	morning, digestDir            string
	yes, force, noSchedule        bool
	// given reports whether a flag was on the command line.
	given func(flag string) bool
}

func initCommand(s *session) *cobra.Command {
	var opts initOptions
	cmd := &cobra.Command{
		Use:   "init [PATH...]",
		Short: "Set up nightly reviews",
		Long: "Write the config and install the schedule. It asks for what the flags leave open, unless --yes is given.\n\n" +
			"A config that is already there is kept: paths are added to it, and flags change only their own settings.",
		Example: "  nightshift init\n  nightshift init --yes ~/code/shop ~/code/api --window 23:00-05:00",
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.paths, opts.given = append(opts.paths, args...), cmd.Flags().Changed
			return runInit(cmd, s, opts)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&opts.yes, "yes", "y", false, "ask nothing, and take the defaults; with no PATH, the project that you are in")
	flags.StringArrayVar(&opts.paths, "project", nil, "another way to give a `PATH`")
	flags.StringSliceVarP(&opts.tasks, "task", "t", nil, "a `TASK` for these projects; may be repeated (default: all built-in)")
	flags.StringSliceVar(&opts.agents, "agent", nil, "an `AGENT` to use; may be repeated (default: all that are installed)")
	flags.StringSliceVar(&opts.windows, "window", []string{"00:00-06:00"}, "when reviews may start, as `HH:MM-HH:MM`; may be repeated")
	flags.UintVar(&opts.idleMinutes, "idle-minutes", 60, "start only once you have left the agent alone for `N` minutes")
	flags.StringVar(&opts.morning, "morning", "08:00", "when the digest is written, as `HH:MM`")
	flags.StringVar(&opts.digestDir, "digest-dir", "~/nightshift-reports", "the `DIR` for digests")
	flags.BoolVar(&opts.force, "force", false, "replace the config; the old one is kept as config.yaml.bak")
	flags.BoolVar(&opts.noSchedule, "no-schedule", false, "write the config only")
	return cmd
}

func runInit(cmd *cobra.Command, s *session, opts initOptions) error {
	ctx := cmd.Context()
	home, err := s.home()
	if err != nil {
		return err
	}
	w := &wizard{session: s, ctx: ctx, opts: opts, home: home, prompter: newPrompter(s, opts.yes)}
	old, readErr := os.ReadFile(config.File(home))
	replace := readErr != nil || opts.force
	if !replace && len(opts.paths) == 0 {
		if replace, err = w.confirm(ctx, config.File(home)+" exists. Replace it?", false); err != nil {
			return err
		}
	}
	if replace {
		err = w.writeConfig(old)
	} else {
		err = w.amendConfig()
	}
	if err != nil {
		return err
	}
	a, err := s.inspect(ctx)
	if err != nil {
		return err
	}
	return w.installSchedule(cmd, a)
}

// wizard is one run of init.
type wizard struct {
	*session
	*prompter
	ctx  context.Context
	opts initOptions
	home string
}

func (w *wizard) writeConfig(old []byte) (err error) {
	var starter config.Starter
	if starter.Agents, err = w.findAgents(); err != nil {
		return err
	}
	if starter.Projects, err = w.askProjects(); err != nil {
		return err
	}
	if err := w.askSchedule(&starter); err != nil {
		return err
	}
	data, err := starter.YAML()
	if err != nil {
		return err
	}
	path := config.File(w.home)
	if len(old) > 0 {
		if err := atomicfile.Write(path+".bak", old, 0o600); err != nil {
			return err
		}
	}
	if err := config.Save(w.home, w.Environ, data); err != nil {
		return err
	}
	w.out().Say("Wrote %s.", path)
	return nil
}

// findAgents goes by the defaults, since the config that is there is being replaced.
func (w *wizard) findAgents() (names []string, err error) {
	defaults, err := config.Load(filepath.Join(w.home, "no config here"), w.Environ)
	if err != nil {
		return nil, err
	}
	gates := gate.Keeper{Config: defaults, Agents: agents(defaults, w.home, w.Environ)}
	wanted := w.opts.agents
	if len(wanted) == 0 {
		wanted = []string{""}
	}
	for _, name := range wanted {
		if name, err = agentName(defaults, name); err != nil {
			return nil, err
		}
		installed, err := gates.Installed(name)
		if err != nil {
			return nil, err
		}
		for _, found := range installed {
			names = append(names, found.Name)
		}
	}
	w.out().Say("Found %s.", strings.Join(names, " and "))
	return slices.Compact(names), nil
}

// amendConfig changes only what was named on the command line.
func (w *wizard) amendConfig() error {
	cfg, err := w.config()
	if err != nil {
		return err
	}
	if len(w.opts.paths) == 0 && len(cfg.Projects) == 0 {
		w.opts.paths = []string{w.here()}
	}
	var changes [][2]string
	for _, path := range w.opts.paths {
		p, err := w.project(path, w.opts.tasks, cfg.Projects)
		if err != nil {
			return err
		}
		cfg.Projects = append(cfg.Projects, p)
		changes = append(changes, [2]string{"projects." + p.Name + ".path", strings.ReplaceAll(p.Path, "$", "$$")})
		if len(p.Tasks) > 0 {
			changes = append(changes, [2]string{"projects." + p.Name + ".tasks", strings.Join(p.Tasks, ",")})
		}
	}
	flagged, err := w.flaggedSettings()
	if err != nil {
		return err
	}
	for _, change := range append(changes, flagged...) {
		if err := config.Set(w.home, w.Environ, change[0], change[1]); err != nil {
			return err
		}
		w.out().Say("Set %s to %s.", change[0], change[1])
	}
	w.out().Say("Kept the rest of %s.", cfg.Path)
	return nil
}

func (w *wizard) installSchedule(cmd *cobra.Command, a *app.App) error {
	schedule := w.schedule()
	install := !w.opts.noSchedule
	if install && !w.opts.yes {
		preview, err := schedule.Timer.Preview(a.Plan(schedule))
		if err != nil {
			return err
		}
		w.out().Say("\n%s", preview)
		if install, err = w.confirm(w.ctx, "Install this schedule with "+schedule.Timer.Name()+"?", true); err != nil {
			return err
		}
	}
	if !install {
		w.out().Say("No schedule was installed. `nightshift init --yes` installs it, and `nightshift run --now` does a review.")
		return nil
	}
	if _, err := a.Install(w.ctx, schedule); err != nil {
		return err
	}
	now, times := w.Clock.Now(), a.Config.Schedule
	w.out().Say("Installed the schedule with %s. Reviews can start from %s, and the next digest is due at %s in %s.",
		schedule.Timer.Name(), text.When(times.Windows.Next(now), now), times.Morning, a.Config.Digest.Dir)

	checks, err := w.preflight(cmd, a)
	if problems := slices.DeleteFunc(checks, func(c report.Check) bool { return c.Health == report.OK }); len(problems) > 0 {
		w.out().Say("Before tonight:")
		w.out().Checks(problems)
	}
	return err
}

// here is the project that the person is in.
func (w *wizard) here() string {
	root, _ := git.Root(w.ctx, ".") // any folder can be a project
	return cmp.Or(root, ".")
}

func (w *wizard) checkTasks(tasks []string) error {
	for _, task := range tasks {
		if _, err := review.Prompts(filepath.Join(w.home, "prompts")).Task(task); err != nil {
			return app.Invalid("%v", err)
		}
	}
	return nil
}

func uninstallCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the schedule, and say where your data is",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := s.home()
			if err == nil {
				err = s.Timer.Remove(cmd.Context())
			}
			if err == nil {
				s.out().Say("Nothing is scheduled any more. Your config, findings and transcripts are in %s; delete it if you do not want them.", home)
			}
			return err
		},
	}
}
