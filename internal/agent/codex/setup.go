package codex

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/joho/godotenv"

	"nightshift/internal/agent"
	"nightshift/internal/text"
)

const (
	homeVariable    = "CODEX_HOME"
	tokenVariable   = "CODEX_ACCESS_TOKEN"
	refreshVariable = "CODEX_REFRESH_TOKEN_URL_OVERRIDE"
	configFile      = "config.toml"
	loginFile       = "auth.json"
	dotenvFile      = ".env"
	ownProvider     = "openai"
)

// keyVariables hold an API key. The app server reads neither by itself.
var keyVariables = []string{"CODEX_API_KEY", "OPENAI_API_KEY"}

// config is what nightshift itself must understand of the person's config.toml.
type config struct {
	Provider  string              `toml:"model_provider"`
	Providers map[string]provider `toml:"model_providers"`
	Store     string              `toml:"cli_auth_credentials_store"`
	// These move OpenAI's own servers.
	OpenAIURL  string `toml:"openai_base_url"`
	ChatGPTURL string `toml:"chatgpt_base_url"`
}

type provider struct {
	EnvKey      string            `toml:"env_key"`
	EnvHeaders  map[string]string `toml:"env_http_headers"`
	OpenAILogin bool              `toml:"requires_openai_auth"`
	URL         string            `toml:"base_url"`
	// Helper prints the login.
	Helper struct {
		Command string   `toml:"command"`
		Args    []string `toml:"args"`
		Dir     string   `toml:"cwd"`
	} `toml:"auth"`
	AWS struct {
		Region string `toml:"region"`
	} `toml:"aws"`
}

// setup is how the person has set Codex up.
type setup struct {
	config
	// source is the text of config.toml.
	source string
	folder string
	env    agent.Env
	// keyVariable names the API key to log in with, if that is the only login.
	keyVariable string
}

func loadSetup(environ []string) (setup, error) {
	s := setup{env: agent.NewEnv(environ)}
	if s.folder = folder(s.env); s.folder == "" {
		return setup{}, agent.Fail(name, agent.Auth, "its login cannot be found; set HOME or %s", homeVariable)
	}
	path := filepath.Join(s.folder, configFile)
	data, err := os.ReadFile(path)
	if err == nil {
		s.source = text.Decode(data)
		_, err = toml.Decode(s.source, &s.config)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		// Going on without the file could send the code past the person's gateway.
		return setup{}, agent.Fail(name, agent.Refused, "its settings cannot be read (%s: %s); mend the file", path, agent.Detail(err.Error()))
	}
	s.Provider = cmp.Or(s.Provider, ownProvider)
	if s.needsOpenAILogin() && !s.hasLogin() {
		s.keyVariable = s.exportedKey()
	}
	return s, nil
}

func folder(env agent.Env) string { return env.Folder(homeVariable, ".codex") }

func (s setup) needsOpenAILogin() bool {
	chosen := s.Providers[s.Provider]
	return chosen.EnvKey == "" && (s.Provider == ownProvider || chosen.OpenAILogin)
}

// hasLogin assumes that a keyring holds one, so that a key is never billed by
// mistake.
func (s setup) hasLogin() bool {
	return s.has(loginFile) || s.env[tokenVariable] != "" || s.usesKeyring()
}

func (s setup) usesKeyring() bool {
	return s.Store == "keyring" || s.Store == "auto" && !s.has(loginFile)
}

func (s setup) has(file string) bool {
	_, err := os.Stat(filepath.Join(s.folder, file))
	return err == nil
}

func (s setup) exportedKey() string {
	for _, variable := range keyVariables {
		if s.env[variable] != "" {
			return variable
		}
	}
	return ""
}

// withDotenv adds the variables that Codex reads from a file of its own. As in
// Codex, they win over the shell's, and cannot be its own settings.
func (s setup) withDotenv() setup {
	dotenv, _ := godotenv.Read(filepath.Join(s.folder, dotenvFile)) // most people have none
	maps.DeleteFunc(dotenv, func(variable, _ string) bool { return strings.HasPrefix(variable, "CODEX_") })
	s.env = maps.Clone(s.env)
	maps.Copy(s.env, dotenv)
	return s
}

func (s setup) usesBedrock() bool { return strings.Contains(s.Provider, "bedrock") }

func (s setup) environment() agent.Env {
	chosen := s.Providers[s.Provider]
	patterns := slices.AppendSeq([]string{
		tokenVariable, chosen.EnvKey, "CODEX_CA_CERTIFICATE", "CODEX_OSS_*", refreshVariable,
		"OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT",
	}, maps.Values(chosen.EnvHeaders))
	if s.usesBedrock() {
		patterns = append(patterns, "AWS_*")
	}
	env := s.env.Allowed(patterns...)
	if s.env[homeVariable] != "" {
		env[homeVariable] = s.folder
	}
	return env
}
