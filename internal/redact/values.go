package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// secretsIn lists the values of secret-looking variables, and the passwords of URLs in any.
func secretsIn(environ []string) []string {
	const shortest = 8
	var secrets []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if isSecretVariable(name) && !isPath(value) {
			secrets = append(secrets, value)
		}
		if strings.Contains(value, "@") {
			if u, err := url.Parse(value); err == nil {
				password, _ := u.User.Password()
				secrets = append(secrets, password)
			}
		}
	}
	// A short or stock value is also an ordinary word, and would be taken out of ordinary text.
	stock := []string{"password", "postgres", "changeme", "disabled", "required", "undefined", "localhost"}
	return slices.DeleteFunc(secrets, func(value string) bool {
		return len(value) < shortest || slices.Contains(stock, strings.ToLower(value))
	})
}

func isSecretVariable(name string) bool {
	words := strings.Split(strings.ToLower(name), "_")
	switch words[len(words)-1] {
	case "file", "path", "dir", "url", "uri", "id", "name", "user", "type", "helper", "command", "cmd", "ttl", "ms":
		return false // it says where or what the secret is
	case "key", "pat", "pass", "pwd", "auth":
		// Not PWD, and not git's GIT_CONFIG_KEY_0 or a PUBLIC_KEY.
		return len(words) > 1 && !slices.Contains(words, "public")
	}
	return slices.ContainsFunc(words, func(word string) bool { return classify(word) != ordinary })
}

// isPath tells a key file's path from a base64 secret that happens to start with a slash.
func isPath(value string) bool {
	return strings.HasPrefix(value, "~/") ||
		strings.HasPrefix(value, "/") && (strings.Contains(value, ".") || value == strings.ToLower(value))
}

// encodings lists secret as it is and as it appears in JSON, a URL and base64.
func encodings(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string always marshals
	inJSON := string(quoted[1 : len(quoted)-1])
	forms := []string{
		secret,
		inJSON,
		strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(inJSON), // only Go escapes these
		url.QueryEscape(secret),
		url.PathEscape(secret),
		strings.TrimPrefix(url.UserPassword("", secret).String(), ":"),
	}
	const shortestBase64 = 8
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(secret)))
		// Inside longer data, such as "user:secret", it starts at any of three offsets in a group.
		// The characters at its ends mix in its neighbours' bits, and are left out.
		for offset := range 3 {
			data := append(make([]byte, offset), secret...)
			own := encoding.EncodeToString(data)[(offset*8+5)/6 : len(data)*8/6]
			if len(own) >= shortestBase64 {
				forms = append(forms, own)
			}
		}
	}
	return forms
}
