// Package guard finds reasons not to publish a change.
//
// A guard does not judge whether the change works. It looks for what a person would want to have
// seen first. [Examine] is a pure function of the change, and of rules from the user's checkout.
package guard

import (
	"cmp"
	"fmt"
	"slices"

	"nightshift/internal/change"
	"nightshift/internal/redact"
	"nightshift/internal/text"
)

// The kinds of objection.
const (
	Secret     = "secret"
	Protected  = "protected"
	Symlink    = "symlink"
	Dependency = "dependency"
	Size       = "size"
	History    = "history"
)

// Rules are the user's policy.
type Rules struct {
	// Protected holds globs of paths that a change may not touch, beyond the defaults.
	Protected []string
	// MaxFiles and MaxLines limit the change's size. Zero is no limit.
	MaxFiles, MaxLines int
	// Project is the folder inside the repository that Protected is relative to.
	Project string
	// Local says that the change lands on a local branch, where size and dependencies are only noted.
	Local bool
}

// Objection is something that a guard found.
type Objection struct {
	Kind string `json:"kind"`
	// Path is from the repository's root, and is empty for the change as a whole.
	Path string `json:"path,omitempty"`
	// Detail is a sentence for a person. It names the path, and never holds a secret.
	Detail string `json:"detail"`
	// Holds says that the change must wait for a person. Otherwise this is only a note.
	Holds bool `json:"holds"`
}

// Examine lists the objections to a change, those that hold it first. The Redactor, which may be
// nil, supplies the person's own secrets.
func Examine(set change.Set, rewroteHistory bool, rules Rules, r *redact.Redactor) []Objection {
	var holds, notes []Objection
	object := func(kind, path, detail string) {
		if detail == "" {
			return
		}
		// Paths and package names come from the agent, and may be secrets themselves.
		objection := Objection{Kind: kind, Path: r.String(path), Detail: text.Line(r.String(detail), 0)}
		if objection.Holds = !rules.Local || kind != Size && kind != Dependency; objection.Holds {
			holds = append(holds, objection)
		} else {
			notes = append(notes, objection)
		}
	}

	if rewroteHistory {
		object(History, "", "The agent rewrote or dropped commits that were there before it started.")
	}
	secrets := newSecretSearch(set, r)
	for _, file := range set.Files {
		object(Secret, file.Path, secrets.in(file))
		object(Protected, file.Path, rules.protection(file))
		object(Symlink, file.Path, escapingLink(file))
		object(Dependency, file.Path, dependencyChange(file))
		object(Size, file.Path, oversized(file))
	}
	object(Size, "", rules.excess(set))
	return slices.Concat(holds, notes)
}

func oversized(file change.File) string {
	if file.After.Size <= change.MaxContent {
		return ""
	}
	return fmt.Sprintf("%s is larger than %d MiB, so it was not searched for secrets.", file.Path, change.MaxContent>>20)
}

func (rules Rules) excess(set change.Set) string {
	lines := 0
	for _, file := range set.Files {
		if !isLockfile(file.Path) { // nobody reviews one line by line
			lines += file.Added + file.Removed
		}
	}
	over := func(count, limit int, noun, key string) string {
		if limit == 0 || count <= limit {
			return ""
		}
		return fmt.Sprintf("The change touches %s, and guard.%s is %d.", text.Plural(count, noun), key, limit)
	}
	return cmp.Or(over(len(set.Files), rules.MaxFiles, "file", "max_files"), over(lines, rules.MaxLines, "line", "max_lines"))
}

// verb says what became of a file.
func verb(file change.File) string {
	switch {
	case !file.Before.Exists():
		return "added"
	case !file.After.Exists():
		return "deleted"
	}
	return "changed"
}
