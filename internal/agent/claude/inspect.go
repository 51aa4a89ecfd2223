package claude

import (
	"context"
	"encoding/json"
	"os"

	"nightshift/internal/agent"
)

const (
	loginHint = "run `claude auth login`"
	keyHint   = ", or put a key under `env` in Claude Code's settings.json"
)

// status is the output of `claude auth status`.
type status struct {
	LoggedIn         bool   `json:"loggedIn"`
	AuthMethod       string `json:"authMethod"`
	APIProvider      string `json:"apiProvider"`
	APIKeySource     string `json:"apiKeySource"`
	SubscriptionType string `json:"subscriptionType"`
}

// Inspect implements [agent.Agent]. It asks with the environment and the
// settings that a read-only conversation gets.
func (a *Agent) Inspect(ctx context.Context) (agent.Installation, error) {
	found, err := a.cli.Identify(ctx)
	if err != nil {
		return found, err
	}
	person, err := loadSetup(a.cli.Settings.Environ)
	if err != nil {
		return found, err
	}
	dir, err := os.MkdirTemp("", "nightshift-claude-")
	if err != nil {
		return found, err
	}
	defer os.RemoveAll(dir)
	settings, err := person.save(dir)
	if err != nil {
		return found, err
	}
	answer, err := a.cli.Query(ctx, person.environment(), "--setting-sources=", "--settings", settings, "auth", "status")
	if err != nil {
		return found, err
	}
	var login status
	if json.Unmarshal([]byte(answer.Stdout), &login) != nil {
		return found, agent.Fail(name, agent.Refused, "version %s does not report its login (%s); update it with `%s`",
			found.Version, agent.Detail(answer.Stderr), a.cli.Install)
	}
	if found.LoggedIn = login.LoggedIn; found.LoggedIn {
		found.Payer = person.payer(login)
	} else {
		found.LoginHint = loginHint + keyHint
	}
	return found, nil
}

func (s setup) payer(login status) string {
	switch {
	case login.AuthMethod == "third_party":
		return "cloud provider (" + login.APIProvider + ")"
	case s.env[authToken] != "":
		return "token in " + authToken
	case login.APIKeySource == apiKey:
		return "API key in " + apiKey
	case login.APIKeySource != "":
		return "API key from " + login.APIKeySource
	}
	payer := "Claude subscription"
	if login.SubscriptionType != "" {
		payer += " (" + login.SubscriptionType + ")"
	}
	if s.keyIgnored {
		payer += "; " + apiKey + " is not used"
	}
	return payer
}
