package codex

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"nightshift/internal/atomicfile"
)

//go:embed confined.toml
var confinedConfig string

// choices are the keys of the person's config that apply to a read-only
// conversation too.
var choices = []string{
	"model", "model_provider", "model_providers", "model_catalog_json", "oss_provider", "service_tier",
	"model_reasoning_effort", "model_reasoning_summary", "model_verbosity",
	"model_context_window", "model_auto_compact_token_limit",
	"openai_base_url", "chatgpt_base_url",
	"cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id",
	// Codex rejects this old way to choose, which is better than choosing otherwise.
	"profile",
}

// confinedHome brings the CODEX_HOME for read-only conversations up to date, and
// returns it. Processes share it, so that one can resume another's conversation
// and Codex sets its databases up only once.
func (s setup) confinedHome(nightshiftHome string) (string, error) {
	if nightshiftHome == "" {
		return "", errors.New("codex: a read-only conversation needs nightshift's folder")
	}
	login := sha256.Sum256([]byte(s.folder))
	home, err := filepath.Abs(filepath.Join(nightshiftHome, "codex-home", hex.EncodeToString(login[:4])))
	if err != nil {
		return "", err
	}
	config, err := s.confinedConfig()
	if err != nil {
		return "", err
	}
	path := filepath.Join(home, configFile)
	if current, err := os.ReadFile(path); err != nil || !bytes.Equal(current, config) {
		if err := atomicfile.Write(path, config, 0o600); err != nil {
			return "", err
		}
	}
	// Links, never copies: a refreshed token must reach the person's own Codex.
	for _, file := range []string{loginFile, dotenvFile} {
		if s.has(file) {
			err := os.Symlink(filepath.Join(s.folder, file), filepath.Join(home, file))
			if err != nil && !errors.Is(err, os.ErrExist) {
				return "", err
			}
		}
	}
	return home, nil
}

func (s setup) confinedConfig() ([]byte, error) {
	var own map[string]any // values pass through unread
	if _, err := toml.Decode(s.source, &own); err != nil {
		return nil, err
	}
	maps.DeleteFunc(own, func(key string, _ any) bool { return !slices.Contains(choices, key) })
	if providers, ok := own["model_providers"].(map[string]any); ok {
		maps.DeleteFunc(providers, func(id string, _ any) bool { return id != s.Provider })
	}
	if catalog, ok := own["model_catalog_json"].(string); ok && filepath.IsLocal(catalog) && s.has(catalog) {
		own["model_catalog_json"] = filepath.Join(s.folder, catalog)
	}
	config := bytes.NewBufferString(confinedConfig)
	err := toml.NewEncoder(config).Encode(own)
	return config.Bytes(), err
}
