package snapshot

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// IsAgentSettings reports whether the slash-separated path is, or lies in,
// something that makes an agent run a program or changes its settings.
// Instructions such as AGENTS.md do neither.
func IsAgentSettings(file string) bool {
	return anyName(fold(file), isSettingsName)
}

// IsSecret reports whether a file is a credential, by its slash-separated path
// or by how its content starts.
func IsSecret(file string, content []byte) bool {
	return kindByName(file) == kindSecret || holdsSecret(file, content)
}

// kindByName returns kindCopied, or the reason to withhold a file at this path.
func kindByName(file string) kind {
	file = fold(file)
	switch name := path.Base(file); {
	// Given a HEAD, git would take the top folder for a bare repository, and obey its config.
	case file == "head", IsAgentSettings(file):
		return kindSettings
	case anyName(file, isInSecretFolder), isEnvFile(name), isCredentialFile(name):
		return kindSecret
	default:
		return kindCopied
	}
}

// fold spells a path as macOS compares it, to which a long s is an s too.
func fold(file string) string { return strings.ReplaceAll(strings.ToLower(file), "ſ", "s") }

// anyName reports whether match holds for a name of the path, given the one before it.
func anyName(file string, match func(parent, name string) bool) bool {
	parent := ""
	for name := range strings.SplitSeq(file, "/") {
		if match(parent, name) {
			return true
		}
		parent = name
	}
	return false
}

func isSettingsName(parent, name string) bool {
	switch name {
	case ".claude", ".claude.json", ".claude-plugin", ".mcp.json", ".lsp.json", ".codex", ".codex-plugin", ".agents",
		".gemini", ".qwen", ".opencode", "opencode.json", "opencode.jsonc", ".pi", ".copilot", ".cursor", ".dsh":
		return true
	case "hooks", "copilot", "agents", "skills", "extensions", "mcp.json", "lsp.json":
		return parent == ".github" || parent == ".vscode" && name == "mcp.json"
	default:
		return false
	}
}

func isInSecretFolder(parent, name string) bool {
	switch parent {
	case ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".env", ".envs", ".secrets":
		return true
	default:
		return parent == ".docker" && name == "config.json"
	}
}

func isEnvFile(name string) bool {
	if !strings.Contains(name, ".env") {
		return false
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	isEnv := strings.HasSuffix(name, ".env") || name[0] == '.' && (words[0] == "env" || words[0] == "envrc") ||
		slices.Contains(words, "env") && slices.Contains([]string{".local", ".bak", ".backup", ".old", ".production"}, path.Ext(name))
	return isEnv && !slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "schema"}, word)
	})
}

func isCredentialFile(name string) bool {
	switch name {
	case ".netrc", "_netrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials", ".dockercfg", ".s3cfg",
		".boto", ".vault-token", ".terraformrc", ".dev.vars", ".flaskenv", ".secrets", ".env~", "kubeconfig",
		"credentials.json", ".credentials.json", "credentials.toml", "credentials.tfrc.json":
		return true
	}
	switch ext := path.Ext(name); ext {
	case ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".keytab", ".kdbx", ".tfstate":
		return true
	case "":
		return slices.ContainsFunc([]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, func(key string) bool {
			return strings.HasPrefix(name, key)
		})
	default:
		return strings.Contains(name, ".tfstate.") || ext == ".json" && strings.HasPrefix(name, "client_secret")
	}
}

var (
	privateKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\A(?:\x{FEFF})?\s*(?:` +
			`-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-|(?:# created: .*\n# public key: .*\n)?AGE-SECRET-KEY-|` +
			`\{\s*"type":\s*"service_account")`)
	})
	// A value that starts with $ only names an environment variable.
	registryToken = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:_auth|_authToken|_password|npmAuthToken|npmAuthIdent)"?\s*[=: ]\s*["']?[^\s"'$=]`)
	})
)

// holdsSecret reports whether a file with a harmless name is a credential.
func holdsSecret(file string, content []byte) bool {
	switch strings.ToLower(path.Base(file)) {
	case ".npmrc", ".yarnrc", ".yarnrc.yml":
		return registryToken().Match(content)
	default:
		return privateKey().Match(head(content))
	}
}
