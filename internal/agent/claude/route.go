package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/agent"
	"nightshift/internal/sandbox"
)

const (
	ownHost   = "api.anthropic.com"
	googleKey = "GOOGLE_APPLICATION_CREDENTIALS"
)

// route is how Claude Code gets to a model.
type route struct {
	// gateway is the variable whose URL takes the place of hosts.
	gateway string
	hosts   []string
	// loginHosts give out a cloud's tokens.
	loginHosts []string
	// keys are the variables that can log in to a cloud without the person's home.
	keys []string
}

// cloud is the switch of the chosen cloud provider, if there is one.
func (s setup) cloud() string {
	for _, provider := range []string{bedrock, vertex, foundry} {
		if s.chose(provider) {
			return provider
		}
	}
	return ""
}

func (s setup) route() route {
	switch s.cloud() {
	case bedrock:
		region := cmp.Or(s.env["AWS_REGION"], s.env["AWS_DEFAULT_REGION"], "us-east-1")
		return route{
			gateway: "ANTHROPIC_BEDROCK_BASE_URL",
			hosts:   []string{"bedrock-runtime." + region + ".amazonaws.com", "bedrock." + region + ".amazonaws.com"},
			keys:    []string{"AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID"},
		}
	case vertex:
		return route{
			gateway:    "ANTHROPIC_VERTEX_BASE_URL",
			hosts:      []string{"aiplatform.googleapis.com", cmp.Or(s.env["CLOUD_ML_REGION"], "us-east5") + "-aiplatform.googleapis.com"},
			loginHosts: []string{"oauth2.googleapis.com"},
			keys:       []string{googleKey},
		}
	case foundry:
		return route{
			gateway:    "ANTHROPIC_FOUNDRY_BASE_URL",
			hosts:      []string{s.env["ANTHROPIC_FOUNDRY_RESOURCE"] + ".services.ai.azure.com"},
			loginHosts: []string{"login.microsoftonline.com"},
			keys:       []string{"ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "AZURE_CLIENT_SECRET"},
		}
	}
	return route{gateway: "ANTHROPIC_BASE_URL", hosts: []string{ownHost}}
}

// reachModel opens the way to the model: its hosts, and the files that env names.
func (s setup) reachModel(within *agent.Confinement, env agent.Env) error {
	r := s.route()
	needsKey := s.cloud() != "" && !within.Box.Off() && !s.chose(strings.Replace(s.cloud(), "_USE_", "_SKIP_", 1)+"_AUTH")
	hasKey := slices.ContainsFunc(r.keys, func(key string) bool { return env[key] != "" }) || s.cloud() == bedrock && s.AWSCredentialExport != ""
	if needsKey && !hasKey {
		return agent.Fail(name, agent.Auth, "the sandbox hides the cloud login in your home; set %s under env in %s, or set `sandbox: off`",
			strings.Join(r.keys, " or "), filepath.Join(folder(s.env), "settings.json"))
	}
	// As endpoints, the hosts may have the private addresses of a company's network.
	policy := sandbox.Policy{Domains: r.loginHosts, Endpoints: []string{env[r.gateway]}}
	if env[r.gateway] == "" {
		policy.Endpoints = nil
		for _, host := range r.hosts {
			policy.Endpoints = append(policy.Endpoints, "https://"+host)
		}
	}
	for _, variable := range []string{"CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY", googleKey} {
		if filepath.IsAbs(env[variable]) {
			policy.Readable = append(policy.Readable, env[variable])
		}
	}
	within.Allow(policy)
	return nil
}
