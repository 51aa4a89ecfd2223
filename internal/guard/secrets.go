package guard

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"nightshift/internal/change"
	"nightshift/internal/redact"
	"nightshift/internal/snapshot"
	"nightshift/internal/text"
)

// secretSearch finds the secrets that a change adds. One that was in the file before, or in a file
// that the change deletes, has only moved.
type secretSearch struct {
	redactor *redact.Redactor
	// deleted holds the secrets of the deleted files, and their whole contents.
	deleted func() map[string]bool
}

func newSecretSearch(set change.Set, r *redact.Redactor) secretSearch {
	s := secretSearch{redactor: r}
	s.deleted = sync.OnceValue(func() map[string]bool {
		known := map[string]bool{}
		for _, file := range set.Files {
			if !file.After.Exists() && file.Before.Content != nil {
				s.collect(file.Before, known)
				known[string(file.Before.Content)] = true
			}
		}
		return known
	})
	return s
}

func (s secretSearch) collect(version change.Version, into map[string]bool) map[string]bool {
	content := text.Decode(version.Content)
	for _, secret := range s.redactor.Find(content) {
		into[content[secret.Start:secret.End]] = true
	}
	return into
}

// in describes the surest secret that the change adds to the file, or is "".
func (s secretSearch) in(file change.File) string {
	before := sync.OnceValue(func() map[string]bool { return s.collect(file.Before, map[string]bool{}) })
	content, isExample := text.Decode(file.After.Content), holdsExamples(file.Path)
	for _, secret := range s.redactor.Find(content) {
		value := content[secret.Start:secret.End]
		if what := judge(secret.Kind, value, isExample); what != "" && !before()[value] && !s.deleted()[value] {
			return fmt.Sprintf("Line %d of %s adds %s.", 1+strings.Count(content[:secret.Start], "\n"), file.Path, what)
		}
	}
	if isSecretFile(file.Path, file.After) && !isSecretFile(file.Path, file.Before) && !s.deleted()[string(file.After.Content)] {
		return fmt.Sprintf("%s was %s, and is a kind of file that holds keys or passwords.", file.Path, verb(file))
	}
	return ""
}

func isSecretFile(path string, version change.Version) bool {
	// A .pem file is as often the public half.
	isPublic := bytes.HasPrefix(version.Content, []byte("-----BEGIN ")) && !bytes.Contains(version.Content, []byte("PRIVATE"))
	return version.Size > 0 && !isPublic && snapshot.IsSecret(path, version.Content)
}

// judge names what a value seems to be, or is "" if it was plainly made up. Redaction may err
// towards too much, but a guard that cries wolf gets waved through.
func judge(kind redact.Kind, value string, inExample bool) string {
	// Tests and manuals are full of passwords, so there it takes one that a machine generated.
	shortest := 8
	if inExample {
		shortest = 20
	}
	switch {
	case kind == redact.Known:
		return "one of your own secrets"
	case kind == redact.PrivateKey && len(value) >= 40 && !isMonotonous(value):
		return "a private key"
	case kind == redact.Token && !isMadeUp(value):
		return "what looks like an access token"
	case kind == redact.Positioned && len(value) >= shortest && !isMadeUp(value) && !isWords(value):
		return "what looks like a password or a key"
	}
	return ""
}
