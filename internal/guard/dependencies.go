package guard

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"nightshift/internal/change"
	"nightshift/internal/text"
)

func isLockfile(file string) bool {
	return slices.Contains([]string{
		"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock",
		"go.sum", "go.work.sum", "cargo.lock", "uv.lock", "poetry.lock", "pdm.lock", "pipfile.lock", "pylock.toml",
		"gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock", "podfile.lock", "package.resolved", "packages.lock.json",
		"gradle.lockfile", "flake.lock",
	}, strings.ToLower(path.Base(file)))
}

// mayDeclareDependencies reports a manifest that is not parsed here, or a file that picks registries.
func mayDeclareDependencies(name string) bool {
	return slices.Contains([]string{
		"setup.py", "setup.cfg", "pipfile", "gemfile", "composer.json", "pom.xml", "build.gradle", "build.gradle.kts", "libs.versions.toml",
		"mix.exs", "pubspec.yaml", "podfile", "package.swift", "go.work", "pnpm-workspace.yaml", "deno.json",
		".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "uv.toml", "pip.conf",
	}, name) || strings.HasSuffix(name, ".gemspec") || strings.HasSuffix(name, ".csproj")
}

// dependencyChange says how the file changes what the project depends on, or is "".
func dependencyChange(file change.File) string {
	switch {
	case file.Before.Mode == change.Submodule || file.After.Mode == change.Submodule:
		return fmt.Sprintf("The submodule %s was %s.", file.Path, verb(file))
	case isLockfile(file.Path):
		return fmt.Sprintf("The lockfile %s was %s.", file.Path, verb(file))
	}
	read := manifestReader(strings.ToLower(file.Path))
	if read == nil && !mayDeclareDependencies(strings.ToLower(path.Base(file.Path))) {
		return ""
	}
	before, knowsBefore := readManifest(read, file.Before)
	after, knowsAfter := readManifest(read, file.After)
	if !knowsBefore || !knowsAfter {
		return fmt.Sprintf("%s was %s, which may change the project's dependencies.", file.Path, verb(file))
	}
	if differences := compare(before, after); differences != "" {
		return fmt.Sprintf("%s %s.", file.Path, differences)
	}
	return ""
}

func readManifest(read reader, version change.Version) (packages, bool) {
	found := packages{}
	if !version.Exists() {
		return found, true
	}
	if read == nil || version.Mode == change.Symlink || version.Size > maxManifest {
		return nil, false
	}
	return found, read(text.Decode(version.Content), found) == nil
}

// compare is a phrase such as "adds a, b; removes c", or "".
func compare(before, after packages) string {
	var added, changed, removed []string
	for name, requirements := range after {
		if old, had := before[name]; !had {
			added = append(added, name)
		} else if !maps.Equal(old, requirements) {
			changed = append(changed, name)
		}
	}
	for name := range before {
		if _, has := after[name]; !has {
			removed = append(removed, name)
		}
	}
	return strings.Join(slices.Concat(phrase("adds", added), phrase("changes", changed), phrase("removes", removed)), "; ")
}

func phrase(verb string, names []string) []string {
	const maxNamed = 10
	slices.Sort(names)
	switch more := len(names) - maxNamed; {
	case len(names) == 0:
		return nil
	case more > 0:
		return []string{fmt.Sprintf("%s %s and %d more", verb, strings.Join(names[:maxNamed], ", "), more)}
	}
	return []string{verb + " " + strings.Join(names, ", ")}
}
