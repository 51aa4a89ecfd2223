package redact

import "strings"

// longestValue bounds the search for a value's end, which keeps the time linear.
const longestValue = 4096

// findCredentials finds passwords in URLs and MySQL DSNs, and Authorization headers.
func (f *finder) findCredentials() {
	f.each("://", func(at int) { f.findURLPassword(at + len("://")) })
	f.each("@tcp(", f.findDSNPassword)
	f.each("@unix(", f.findDSNPassword)
	for _, scheme := range []string{"Bearer ", "bearer ", "Basic ", "basic ", "Token ", "token ", "Bot "} {
		f.each(scheme, func(at int) { f.findAuthorization(at, at+len(scheme)) })
	}
}

func (f *finder) findURLPassword(start int) {
	rest := f.text[start:min(len(f.text), start+longestValue)]
	colon := strings.IndexAny(rest, ":/?# \n")
	if colon < 0 || rest[colon] != ':' || strings.HasPrefix(rest, "[") || skip(rest[:colon], 0, isBareByte) < colon {
		return
	}
	rest, _, _ = strings.Cut(rest[colon+1:], "://")
	rest = rest[:skip(rest, 0, isBareByte)]
	// People leave @ and / in passwords unescaped, so the host starts at the last @ before the path.
	at := strings.IndexByte(rest, '@')
	if port := skip(rest, 0, isDigit); at < 0 || port > 0 && strings.IndexByte("/?#,)", rest[port]) >= 0 {
		return
	}
	host, _, _ := strings.Cut(strings.ReplaceAll(rest[at:], "?", "/"), "/")
	at += strings.LastIndexByte(host, '@')
	if !isPlaceholder(rest[:at]) {
		f.add(start+colon+1, start+colon+1+at)
	}
}

// findDSNPassword handles user:password@tcp(host), given the index of the @.
func (f *finder) findDSNPassword(at int) {
	start := skipBack(f.text, at, func(c byte) bool { return isBareByte(c) && c != '(' })
	login := f.text[start:at]
	if _, after, found := strings.Cut(login, "://"); found {
		login = after
	}
	if _, password, _ := strings.Cut(login, ":"); !isPlaceholder(password) {
		f.add(at-len(password), at)
	}
}

// findAuthorization handles the credential at start, which follows the scheme's name at scheme.
func (f *finder) findAuthorization(scheme, start int) {
	end := skip(f.text, start, func(c byte) bool { return isTokenByte(c) || c == '+' || c == '=' || c == '~' })
	credential := strings.TrimRight(f.text[start:end], ".:")
	if len(credential) < 6 || isPlaceholder(credential) {
		return
	}
	name := skipBack(f.text, scheme, func(c byte) bool { return strings.IndexByte(" \t:=,]\"'\\", c) >= 0 })
	inHeader := endsIn(f.text[:name], "authorization")
	// In prose, a word follows: "the Authorization: Bearer header", "bearer tokens".
	isWord := len(credential) < 16 && skip(credential, 0, isLetter) == len(credential) &&
		credential[1:] == strings.ToLower(credential[1:])
	isBearer := endsIn(f.text[:start], "bearer ") && len(credential) >= 12 && hasDigit(credential)
	if inHeader && !isWord || isBearer {
		f.add(start, start+len(credential))
	}
}

var placeholder = lazy(`^(?:[xX*.…_-]*|\$[A-Za-z_]+|\$[A-Z_][A-Z0-9_]*|\$\d|%[a-z]|%\w+%|%\(\w+\)s|<.*>|\[.*\]|\{.*\}|[A-Z]+(?:_[A-Z]+)+)$|[$#]\{|\$\(|\{\{`)

// isPlaceholder reports whether value stands in for a secret: $TOKEN, %s, <password>, API_KEY, ***.
func isPlaceholder(value string) bool { return placeholder().MatchString(value) }
