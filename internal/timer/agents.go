package timer

import "strings"

// agent is a launchd agent and its property list.
type agent struct{ label, plist string }

func formatAgents(p Plan) ([]agent, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	var hourly []node
	for _, minute := range p.Minutes {
		hourly = append(hourly, element("dict", key("Minute"), integer(minute)))
	}
	daily := element("dict", key("Hour"), integer(p.DigestHour), key("Minute"), integer(p.DigestMinute))

	run, err := formatAgent(p, runLabel, element("array", hourly...), text("run"))
	if err != nil {
		return nil, err
	}
	digest, err := formatAgent(p, digestLabel, daily, text("digest"), text("--if-due"))
	return []agent{run, digest}, err
}

func formatAgent(p Plan, label string, when node, args ...node) (agent, error) {
	var variables []node
	for _, variable := range p.variables() {
		name, value, _ := strings.Cut(variable, "=")
		variables = append(variables, key(name), text(value))
	}
	plist, err := formatPlist(element("dict",
		key("Label"), text(label),
		key("ProgramArguments"), element("array", append([]node{text(p.Binary)}, args...)...),
		key("EnvironmentVariables"), element("dict", variables...),
		key("StartCalendarInterval"), when,
		key("StandardOutPath"), text(p.Log),
		key("StandardErrorPath"), text(p.Log),
		key("Umask"), integer(0o077),
		key("AbandonProcessGroup"), element("true"), // what a run starts must outlive it
	))
	return agent{label, plist}, err
}

func parseAgents(run, digest node) Plan {
	daily := digest.get("StartCalendarInterval")
	plan := Plan{
		Binary:       run.get("ProgramArguments").first().Text,
		Log:          run.get("StandardOutPath").Text,
		DigestHour:   daily.get("Hour").number(),
		DigestMinute: daily.get("Minute").number(),
	}
	for name, value := range run.get("EnvironmentVariables").entries() {
		plan.addVariable(name + "=" + value.Text)
	}
	for _, when := range run.get("StartCalendarInterval").Children {
		plan.Minutes = append(plan.Minutes, when.get("Minute").number())
	}
	return plan
}
