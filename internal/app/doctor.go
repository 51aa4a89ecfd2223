package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"nightshift/internal/agent"
	"nightshift/internal/awake"
	"nightshift/internal/git"
	"nightshift/internal/report"
	"nightshift/internal/text"
	"nightshift/internal/timer"
)

// AgentsIn gives the agents as a process with that environment would find them.
type AgentsIn func(environ []string) map[string]agent.Agent

// Doctor says what would keep tonight's work from happening, and how to cure it.
func (a *App) Doctor(ctx context.Context, s Schedule, agentsIn AgentsIn) []report.Check {
	plan, scheduleCheck := a.checkSchedule(ctx, s)
	checks := []report.Check{a.checkConfig(), checkGit(ctx), ok("database", a.Store.Name()), a.checkDisk(), a.checkDigestDir(), scheduleCheck}
	checks = append(checks, a.checkAgents(ctx, s.Timer.Name(), agentsIn(plan.Environ(s.Environ)))...)
	checks = append(checks, a.checkProjects()...)
	if risk := awake.SleepRisk(ctx); risk != "" {
		checks = append(checks, report.Check{Name: "sleep", Health: report.Warning, Detail: risk})
	}
	return checks
}

func ok(name, detail string) report.Check {
	return report.Check{Name: name, Health: report.OK, Detail: detail}
}

func failed(name, detail, cure string) report.Check {
	return report.Check{Name: name, Health: report.Failure, Detail: detail, Cure: cure}
}

func (a *App) checkConfig() report.Check {
	if len(a.Config.Projects) == 0 {
		return failed("config", "no project is configured", "run `nightshift init`")
	}
	return ok("config", a.Config.Path)
}

func checkGit(ctx context.Context) report.Check {
	version, err := git.Version(ctx)
	if err != nil {
		return failed("git", err.Error(), "")
	}
	return ok("git", version)
}

func (a *App) checkDisk() report.Check {
	const tooLittle, little = 50 << 20, 1 << 30
	free, err := a.Gates.FreeBytes()
	if err != nil {
		return failed("disk", err.Error(), "")
	}
	if free >= little {
		return ok("disk", fmt.Sprintf("%d GB free", free>>30))
	}
	check := failed("disk", fmt.Sprintf("%d MB free in %s", free>>20, a.Home), "free some space, or move the folder with NIGHTSHIFT_HOME")
	if free >= tooLittle {
		check.Health = report.Warning
	}
	return check
}

// checkDigestDir tries the nearest folder that exists, and so creates none.
func (a *App) checkDigestDir() report.Check {
	dir := a.Config.Digest.Dir
	for missing(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.CreateTemp(dir, ".nightshift-*")
	if err != nil {
		return failed("digests", fmt.Sprintf("cannot write to %s: %v", a.Config.Digest.Dir, err), "choose another with `nightshift config set digest.dir DIR`")
	}
	probe.Close()
	os.Remove(probe.Name())
	return ok("digests", a.Config.Digest.Dir)
}

// checkSchedule also returns the plan that is installed, or else the one that would be.
func (a *App) checkSchedule(ctx context.Context, s Schedule) (timer.Plan, report.Check) {
	const name, cure = "schedule", "run `nightshift init --yes`, which keeps your config"
	wanted, kind := a.Plan(s), s.Timer.Name()
	plan, installed, err := s.Timer.Installed(ctx)
	switch {
	case err != nil:
		return wanted, failed(name, err.Error(), "")
	case !installed:
		return wanted, failed(name, "not installed, so nothing will run at night", cure)
	case plan.Home != a.Home:
		return wanted, failed(name, fmt.Sprintf("%s starts another installation than the one in %s", kind, a.Home), cure)
	case missing(plan.Binary):
		return plan, failed(name, fmt.Sprintf("%s starts %s, which is gone", kind, plan.Binary), cure)
	case !s.Timer.Running(ctx):
		return plan, failed(name, "installed, but "+kind+" is not running", "start it, such as with `sudo systemctl enable --now cron`")
	case !slices.Equal(plan.Minutes, wanted.Minutes) || plan.DigestHour != wanted.DigestHour || plan.DigestMinute != wanted.DigestMinute:
		return plan, report.Check{Name: name, Health: report.Warning, Detail: "installed for other times than the config now has", Cure: cure}
	}
	return plan, ok(name, fmt.Sprintf("%s; reviews in %s, digest at %s", kind, a.Config.Schedule.Windows, a.Config.Schedule.Morning))
}

// checkAgents lets one agent that works make up for another that is not installed.
func (a *App) checkAgents(ctx context.Context, timerName string, underTimer map[string]agent.Agent) []report.Check {
	var names []string
	for _, settings := range a.Config.Agents {
		if settings.Enabled || a.pinned(settings.Name) {
			names = append(names, settings.Name)
		}
	}
	checks := make([]report.Check, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() { checks[i] = a.checkAgent(ctx, name, timerName, underTimer[name]) })
	}
	asking.Wait()
	if slices.ContainsFunc(checks, func(c report.Check) bool { return c.Health == report.OK }) {
		for i, name := range names {
			if _, err := a.Gates.Agents[name].Locate(); err != nil && !a.pinned(name) {
				checks[i].Health = report.Warning
			}
		}
	}
	return checks
}

func (a *App) pinned(name string) bool {
	for _, p := range a.Config.Projects {
		if p.Agent == name {
			return true
		}
	}
	return false
}

func (a *App) checkAgent(ctx context.Context, name, timerName string, underTimer agent.Agent) report.Check {
	there, err := underTimer.Inspect(ctx)
	if err == nil && there.LoggedIn {
		detail := fmt.Sprintf("version %s, logged in under %s; paid by: %s", there.Version, timerName, there.Payer)
		// A CLI says only that it has a login, not that the service still takes it.
		if outage, err := a.Store.Outage(ctx, name); err == nil && outage.Cause == string(agent.Auth) {
			return failed(name, fmt.Sprintf("%s (at %s)", outage.Reason, text.When(outage.Since, a.Clock.Now())),
				"once that is mended, any review that succeeds clears this")
		}
		return ok(name, detail)
	}
	here, hereErr := a.Gates.Agents[name].Inspect(ctx)
	switch {
	case hereErr != nil:
		return failed(name, hereErr.Error(), "")
	case !here.LoggedIn:
		return failed(name, "not logged in", here.LoginHint)
	case err != nil:
		return failed(name, fmt.Sprintf("works in this shell, but not under %s: %v", timerName, err), "run `nightshift init --yes` from this shell")
	}
	return failed(name, fmt.Sprintf("logged in only in this shell (%s), whose variables %s does not have", here.Payer, timerName), there.LoginHint)
}

func (a *App) checkProjects() (checks []report.Check) {
	for _, settings := range a.Config.Projects {
		tasks := project{settings: settings}.tasks()
		check := ok(settings.Name, settings.Path+": "+strings.Join(tasks, ", "))
		for _, task := range tasks {
			if _, err := a.Reviews.Prompts.Task(task); err != nil {
				check = failed(settings.Name, err.Error(), "")
			}
		}
		if _, err := os.ReadDir(settings.Path); err != nil {
			check = failed(settings.Name, err.Error(), fmt.Sprintf("restore it, or run `nightshift config set projects.%s.path DIR`", settings.Name))
		}
		checks = append(checks, check)
	}
	return checks
}
