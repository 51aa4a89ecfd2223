// Package redact takes secrets out of text before it is stored or shown.
//
// It finds a secret in three ways: by its value, if it was given or is in the environment; by its
// shape, as with a vendor's token or a private key; and by its position, as with the password in
// a URL or a literal assigned to a name such as api_key. The text is often source code, so each
// rule leaves alone what merely talks about secrets. It is a safety net: an unknown secret with
// no telling shape or position passes through.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

const mask = "[redacted]"

// Redactor replaces secrets with "[redacted]". It is safe for concurrent use. A nil Redactor
// knows no values, and still goes by shape and position.
type Redactor struct {
	values []string
}

// New returns a Redactor that knows the given secrets and those in environ, a list of NAME=value
// entries. A secret of under four bytes would match everywhere, and is ignored.
func New(environ []string, secrets ...string) *Redactor {
	const shortest = 4
	r := &Redactor{}
	for _, secret := range slices.Concat(secrets, secretsIn(environ)) {
		if secret = strings.TrimSpace(secret); len(secret) >= shortest {
			r.values = append(r.values, encodings(secret)...)
		}
	}
	slices.Sort(r.values)
	r.values = slices.Compact(r.values)
	return r
}

// String is s without its secrets, on the same number of lines. Redacting twice changes nothing.
func (r *Redactor) String(s string) string {
	// Taking out one secret can uncover another that it was joined to.
	for {
		f := finder{text: s}
		if r != nil {
			f.findValues(r.values)
		}
		f.findShapes()
		f.findPrivateKeys()
		f.findAssignments()
		f.findCredentials()
		redacted := f.replace()
		if redacted == s {
			return s
		}
		s = redacted
	}
}

// span is the bytes [start, end) of a text.
type span struct{ start, end int }

// finder gathers the secrets in one text.
type finder struct {
	text  string
	found []span
}

func (f *finder) add(start, end int) {
	if start < end {
		f.found = append(f.found, span{start, end})
	}
}

// each calls visit with the index of each occurrence of word.
func (f *finder) each(word string, visit func(at int)) {
	for from := 0; ; from += len(word) {
		i := strings.Index(f.text[from:], word)
		if i < 0 {
			return
		}
		from += i
		visit(from)
	}
}

func (f *finder) findValues(values []string) {
	for _, value := range values {
		f.each(value, func(at int) { f.add(at, at+len(value)) })
	}
}

// replace is the text with a mask over each line of what was found.
func (f *finder) replace() string {
	if len(f.found) == 0 {
		return f.text
	}
	// A find that touches an earlier mask merges with it, so that masks never nest.
	f.findValues([]string{mask})
	slices.SortFunc(f.found, func(a, b span) int { return cmp.Compare(a.start, b.start) })

	var out strings.Builder
	out.Grow(len(f.text))
	done := 0
	for i := 0; i < len(f.found); {
		secret := f.found[i]
		for ; i < len(f.found) && f.found[i].start < secret.end; i++ {
			secret.end = max(secret.end, f.found[i].end)
		}
		out.WriteString(f.text[done:secret.start])
		for line := range strings.Lines(f.text[secret.start:secret.end]) {
			content := strings.TrimRight(line, "\r\n")
			if content != "" {
				out.WriteString(mask)
			}
			out.WriteString(line[len(content):])
		}
		done = secret.end
	}
	out.WriteString(f.text[done:])
	return out.String()
}
