package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"nightshift/internal/change"
	"nightshift/internal/snapshot"
)

// protectedByDefault lists what decides who reviews a change, or runs later with more rights than
// the job had.
var protectedByDefault = []struct {
	what  string
	globs []string
}{
	{"it configures CI", []string{
		".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows", "**/*.gitlab-ci.yml", ".gitlab/ci",
		".circleci", ".buildkite", ".woodpecker", ".woodpecker.y*ml", ".drone.yml", ".travis.yml", ".cirrus.yml", ".ci",
		"**/jenkinsfile", "azure-pipelines*.y*ml", "bitbucket-pipelines.yml", "appveyor.yml", ".appveyor.yml",
	}},
	{"it sets the rules for nightshift's jobs", []string{"**/.nightshift"}},
	{"it configures git hooks", []string{
		"**/.githooks", ".git-hooks", ".hooks", "**/.husky", ".lefthook", "lefthook*.y*ml", ".lefthook*.y*ml", ".pre-commit-config.yaml", "**/.git",
	}},
	{"it says where git fetches code from", []string{"**/.gitmodules", ".lfsconfig"}},
	{"it says who must review changes", []string{"codeowners", "{.github,.gitlab,.gitea,.forgejo,docs}/codeowners"}},
}

// protection says why the file may not be changed, or is "".
func (rules Rules) protection(file change.File) string {
	because := func(reason string) string {
		return fmt.Sprintf("%s was %s, and is protected because %s.", file.Path, verb(file), reason)
	}
	// On macOS, .GitHub and .github are one folder.
	name := strings.ToLower(file.Path)
	for _, group := range protectedByDefault {
		if slices.ContainsFunc(group.globs, func(glob string) bool { return covers(glob, name) }) {
			return because(group.what)
		}
	}
	// A link in place of such a folder would supply all that is in it.
	if file.After.Mode == change.Symlink && slices.Contains([]string{".github", ".gitea", ".forgejo", ".gitlab", ".vscode"}, name) {
		return because("it stands for a folder of settings")
	}
	if snapshot.IsAgentSettings(file.Path) {
		return because("it configures a coding agent")
	}
	for _, glob := range rules.Protected {
		if covers(fromRoot(strings.ToLower(rules.Project), strings.ToLower(glob)), name) {
			return because("it matches " + glob + " in guard.protected")
		}
	}
	return ""
}

// fromRoot makes a glob that starts at the project's folder start at the repository's root. As
// in .gitignore, one with no slash inside matches at any depth.
func fromRoot(project, glob string) string {
	if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
		glob = "**/" + glob
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`).Replace(project)
	return strings.TrimPrefix(path.Join("/", literal, glob), "/")
}

// covers reports whether a glob matches the file or a folder that holds it.
func covers(glob, file string) bool {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if doublestar.MatchUnvalidated(glob, file) {
			return true
		}
	}
	return false
}

// escapingLink says where a link leads, if that is or may be outside the repository's files.
func escapingLink(file change.File) string {
	if file.After.Mode != change.Symlink {
		return ""
	}
	target := string(file.After.Content)
	resolved := path.Join(path.Dir(file.Path), target)
	var where string
	switch {
	case path.IsAbs(target) || strings.HasPrefix(resolved+"/", "../"):
		where = "is outside the repository"
	case covers("**/.git", strings.ToLower(resolved)):
		where = "is among git's own files"
	case climbsAfterName(target):
		where = "may lead outside the repository through another link"
	default:
		return ""
	}
	return fmt.Sprintf("%s is a symbolic link to %s, which %s.", file.Path, target, where)
}

// climbsAfterName reports a target such as a/../b. If a is itself a link, that is not b.
func climbsAfterName(target string) bool {
	parts := strings.Split(target, "/")
	firstName := slices.IndexFunc(parts, func(part string) bool { return part != ".." && part != "." && part != "" })
	return firstName >= 0 && slices.Contains(parts[firstName:], "..")
}
