package redact

import "strings"

// nameKind is what a name says about the value that it is given.
type nameKind int

const (
	ordinary nameKind = iota
	// maybeSecret is a plain "token", which is as likely to be a lexer's.
	maybeSecret
	secretKey
	password
)

// classify goes by how name ends, since that is what it holds: db_password, but password_file.
func classify(name string) nameKind {
	name = name[:skipBack(name, len(name), func(c byte) bool { return !isLetter(c) })]
	switch {
	case endsIn(name, "password", "passwd", "passphrase", "_pass", "_pwd", "dbpass") || strings.EqualFold(name, "pwd"):
		return password
	case endsIn(name, "secret"):
		return secretKey
	case endsIn(name, "credential", "credentials"):
		return maybeSecret
	case endsIn(name, "key"):
		if qualified(name, "key", "api", "access", "secret", "private", "auth", "signing", "encryption", "master", "account") {
			return secretKey
		}
	case endsIn(name, "token"):
		if qualified(name, "token", "api", "access", "secret", "private", "auth", "refresh", "bearer", "session", "bot") {
			return secretKey
		}
		return maybeSecret
	}
	return ordinary
}

// endsIn reports whether s has one of the endings, in any case.
func endsIn(s string, endings ...string) bool {
	for _, ending := range endings {
		if len(s) >= len(ending) && strings.EqualFold(s[len(s)-len(ending):], ending) {
			return true
		}
	}
	return false
}

// qualified reports whether one of the qualifiers comes before the noun that name ends in.
func qualified(name, noun string, qualifiers ...string) bool {
	return endsIn(strings.TrimRight(name[:len(name)-len(noun)], "_-"), qualifiers...)
}

// isSecretValue reports whether value, given to a secret-like name, is more likely a secret than
// a label, a message or a placeholder.
func isSecretValue(name string, kind nameKind, value string) bool {
	if len(value) < 4 || isPlaceholder(value) || isPath(value) || strings.Contains(value, "://") {
		return false
	}
	if strings.ContainsAny(value, " \t") {
		return kind == password && (hasDigit(value) || endsIn(name, "passphrase")) && !strings.Contains(fold(value), "pass")
	}
	if hasDigit(value) {
		return kind != maybeSecret || len(value) >= 8
	}
	// It repeats the name, as in FieldPassword = "password", or is a name: HeaderKey = "X-Api-Key".
	isLabel := strings.Contains(fold(name), fold(value)) ||
		kind != password && classify(value) != ordinary && strings.ContainsAny(value, "_-.")
	return !isLabel && (kind != maybeSecret || len(value) >= 20)
}

// fold drops the differences between api_key, API-Key and apiKey.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
