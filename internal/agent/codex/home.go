package codex

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/BurntSushi/toml"

	"nightshift/internal/atomicfile"
)

//go:embed unattended.toml
var unattendedConfig string

const (
	databases   = "databases"
	monthFolder = "2006/01"
)

// choices are the keys of the person's config that apply to an unattended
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

// readOnlyHome brings the CODEX_HOME for read-only conversations up to date, and
// returns it. Processes share it, so that one can resume another's conversation
// and Codex sets its databases up only once.
func (s setup) readOnlyHome(nightshiftHome string) (string, error) {
	if nightshiftHome == "" {
		return "", errors.New("codex: a read-only conversation needs nightshift's folder")
	}
	login := sha256.Sum256([]byte(s.folder))
	home, err := filepath.Abs(filepath.Join(nightshiftHome, "codex-home", hex.EncodeToString(login[:4])))
	if err != nil {
		return "", err
	}
	own, err := s.chosen()
	if err != nil {
		return "", err
	}
	own["sandbox_mode"], own["shell_environment_policy"] = "read-only", object{"inherit": "core"}
	now := time.Now()
	own["sqlite_home"] = filepath.Join(home, databases, now.Format(monthFolder))
	prune(home, now)
	config, err := encodeConfig(own)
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

// prune removes the sessions and databases from before last month. Codex keeps
// sessions by month, and is given new databases each month, which it fills from
// the sessions.
func prune(home string, now time.Time) {
	oldest := now.AddDate(0, 0, -now.Day()).Format(monthFolder)
	for _, kind := range []string{"sessions", databases} {
		months, _ := fs.Glob(os.DirFS(filepath.Join(home, kind)), "*/*") // only a bad pattern is an error
		for _, month := range months {
			if month < oldest {
				_ = os.RemoveAll(filepath.Join(home, kind, month)) // the next start tries again
			}
		}
	}
}

// chosen is the part of the person's config that applies.
func (s setup) chosen() (object, error) {
	own := object{} // values pass through unread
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
	return own, nil
}

func encodeConfig(own object) ([]byte, error) {
	config := bytes.NewBufferString(unattendedConfig)
	err := toml.NewEncoder(config).Encode(own)
	return config.Bytes(), err
}
