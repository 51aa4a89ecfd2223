package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"nightshift/internal/agent"
	"nightshift/internal/report"
	"nightshift/internal/text"
)

// checkAgents lets one agent that works make up for another that is not installed.
func (a *App) checkAgents(ctx context.Context, timerName string, underTimer map[string]agent.Agent) []report.Check {
	inUse := a.agentsInUse()
	checks := make([]report.Check, len(inUse))
	var asking sync.WaitGroup
	for i, settings := range inUse {
		asking.Go(func() { checks[i] = a.checkAgent(ctx, settings.Name, timerName, underTimer[settings.Name]) })
	}
	asking.Wait()
	for i, check := range checks {
		checks[i].Detail = strings.TrimPrefix(check.Detail, check.Name+": ")
	}
	if slices.ContainsFunc(checks, func(c report.Check) bool { return c.Health == report.OK }) {
		for i, check := range checks {
			if _, err := a.Gates.Agents[check.Name].Locate(); err != nil && !a.pinned(check.Name) {
				checks[i].Health = report.Warning
			}
		}
	}
	return checks
}

func (a *App) checkAgent(ctx context.Context, name, timerName string, underTimer agent.Agent) report.Check {
	if _, err := a.Gates.Agents[name].Locate(); err != nil {
		return failed(name, err.Error(), "")
	}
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
