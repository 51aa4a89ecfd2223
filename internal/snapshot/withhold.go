package snapshot

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// kindByName returns kindCopied, or the reason to withhold a file at this path.
func kindByName(file string) kind {
	// To macOS, a long s is an s too.
	file = strings.ReplaceAll(strings.ToLower(file), "ſ", "s")
	if file == "head" { // git would take the top folder for a bare repository, and obey its config
		return kindSettings
	}
	var parent, name string
	for next := range strings.SplitSeq(file, "/") {
		parent, name = name, next
		switch {
		case isAgentSettings(parent, name):
			return kindSettings
		case isSecretFolder(parent) || parent == ".docker" && name == "config.json":
			return kindSecret
		}
	}
	if isEnvFile(name) || isCredentialFile(name) {
		return kindSecret
	}
	return kindCopied
}

// isAgentSettings reports whether a file or folder makes an agent run something
// or changes its settings. Instructions such as AGENTS.md do neither.
func isAgentSettings(parent, name string) bool {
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

func isSecretFolder(name string) bool {
	switch name {
	case ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".env", ".envs", ".secrets":
		return true
	default:
		return false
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
