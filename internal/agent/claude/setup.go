package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"nightshift/internal/agent"
	"nightshift/internal/text"
)

const (
	apiKey     = "ANTHROPIC_API_KEY"
	authToken  = "ANTHROPIC_AUTH_TOKEN"
	oauthToken = "CLAUDE_CODE_OAUTH_TOKEN"
	configDir  = "CLAUDE_CONFIG_DIR"

	bedrock = "CLAUDE_CODE_USE_BEDROCK"
	vertex  = "CLAUDE_CODE_USE_VERTEX"
	foundry = "CLAUDE_CODE_USE_FOUNDRY"

	loginFile = ".credentials.json"
	// choicesFile is in a process's folder.
	choicesFile = "settings.json"
)

// variables choose the login, the route and the model. The other CLAUDE_CODE_
// variables can name programs to run, or describe a parent Claude Code.
var variables = []string{
	"ANTHROPIC_*", configDir, oauthToken, "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*_AUTH",
	"CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_CERT_STORE", "CLAUDE_CODE_PROXY_RESOLVES_HOSTS",
	"CLAUDE_CODE_API_KEY_HELPER_TTL_MS", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_EXTRA_BODY", "CLAUDE_CODE_MAX_*",
	"CLAUDE_CODE_DISABLE_*", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_PROMPT_CACHING*", "DO_NOT_TRACK",
	"API_TIMEOUT_MS", "MAX_THINKING_TOKENS",
}

// cloudVariables are passed on only for the provider that the person chose.
var cloudVariables = map[string][]string{
	bedrock: {"AWS_*"},
	vertex:  {"GOOGLE_*", "GCLOUD_PROJECT", "CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_REGION_*"},
	foundry: {"AZURE_CLIENT_*", "AZURE_TENANT_ID", "AZURE_CONFIG_DIR", "AZURE_FEDERATED_TOKEN_FILE"},
}

// choices are the settings that apply to an unattended conversation too.
type choices struct {
	Model             json.RawMessage `json:"model,omitempty"`
	ModelOverrides    json.RawMessage `json:"modelOverrides,omitempty"`
	EffortLevel       json.RawMessage `json:"effortLevel,omitempty"`
	AlwaysThinking    json.RawMessage `json:"alwaysThinkingEnabled,omitempty"`
	ForceLoginMethod  json.RawMessage `json:"forceLoginMethod,omitempty"`
	ForceLoginOrgUUID json.RawMessage `json:"forceLoginOrgUUID,omitempty"`
	// Left at its default, Claude Code would delete sessions the person keeps.
	CleanupPeriodDays json.RawMessage `json:"cleanupPeriodDays,omitempty"`

	// These are shell commands that the login needs.
	APIKeyHelper        string `json:"apiKeyHelper,omitempty"`
	AWSAuthRefresh      string `json:"awsAuthRefresh,omitempty"`
	AWSCredentialExport string `json:"awsCredentialExport,omitempty"`
	GCPAuthRefresh      string `json:"gcpAuthRefresh,omitempty"`

	Permissions struct {
		Deny []string `json:"deny,omitempty"`
	} `json:"permissions,omitzero"`
}

// setup is how the person has set Claude Code up.
type setup struct {
	choices
	// env is the shell's environment overlaid by that of settings.json, without
	// a key that would take the bill from a subscription.
	env agent.Env
	// keyIgnored is whether there was such a key.
	keyIgnored bool
}

func loadSetup(environ []string) (setup, error) {
	env := agent.NewEnv(environ)
	var file struct {
		choices
		Env map[string]json.RawMessage `json:"env"`
	}
	if err := readJSON(folder(env), "settings.json", &file); err != nil {
		// Going on without the file could send the code past the person's gateway.
		return setup{}, agent.Fail(name, agent.Refused, "its settings cannot be read (%v); mend the file", err)
	}
	for variable, raw := range file.Env {
		value := string(raw) // numbers and booleans stand as they are written
		_ = json.Unmarshal(raw, &value)
		env[variable] = value
	}
	s := setup{choices: file.choices, env: env}
	if _, chosen := file.Env[apiKey]; !chosen && env[apiKey] != "" && subscribed(env) {
		delete(env, apiKey)
		s.keyIgnored = true
	}
	return s, nil
}

// subscribed looks where Claude Code keeps a login, which is much quicker than
// asking it.
func subscribed(env agent.Env) bool {
	var stored struct {
		Token   *struct{} `json:"claudeAiOauth"`
		Account *struct{} `json:"oauthAccount"`
	}
	// A file that cannot be read holds no login for Claude Code either.
	_ = readJSON(folder(env), loginFile, &stored)
	if runtime.GOOS == "darwin" { // the token itself is in the keychain
		_ = readJSON(env.Folder(configDir, ""), ".claude.json", &stored)
	}
	return env[oauthToken] != "" || stored.Token != nil || stored.Account != nil
}

// chose reports whether a variable that is a switch is on.
func (s setup) chose(variable string) bool {
	value := strings.ToLower(s.env[variable])
	return value != "" && value != "0" && value != "false"
}

func (s setup) environment() agent.Env {
	patterns := append([]string{}, variables...)
	for provider, more := range cloudVariables {
		if s.chose(provider) {
			patterns = append(patterns, more...)
		}
	}
	env := s.env.Allowed(patterns...)
	if env[configDir] != "" {
		env[configDir] = folder(env) // the CLI runs in another directory
	}
	return env
}

// save writes the choices to a private file in dir, since a helper's command
// line can hold a secret, and returns its path.
func (c choices) save(dir string) (string, error) {
	for _, command := range []*string{&c.APIKeyHelper, &c.AWSAuthRefresh, &c.AWSCredentialExport, &c.GCPAuthRefresh} {
		if *command != "" {
			// From the project, "./key.sh" or "python -m" would run the project's code.
			*command = "cd || exit; " + *command
		}
	}
	data, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	path, err := filepath.Abs(filepath.Join(dir, choicesFile))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, data, 0o600)
}

func folder(env agent.Env) string { return env.Folder(configDir, ".claude") }

// readJSON leaves v alone if the file is missing or empty.
func readJSON(dir, file string, v any) error {
	if dir == "" {
		return nil
	}
	path := filepath.Join(dir, file)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if content := strings.TrimSpace(text.Decode(data)); content != "" {
		if err := json.Unmarshal([]byte(content), v); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}
