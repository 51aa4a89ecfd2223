package review

import (
	"path"
	"strings"
	"unicode/utf8"

	"nightshift/internal/snapshot"
)

// class is what a file is to a reviewer.
type class int

const (
	ignored class = iota // binary, generated, vendored or data: not worth tokens
	source
	test
	settings
	manifest // declares dependencies
	pipeline // builds or deploys, and so both runs code and names dependencies
	document
)

// interest is how much a task cares about a class of file.
type interest int

const (
	none interest = iota
	// onChange files are handed over only when they change.
	onChange
	always
)

func interestIn(task string, c class) interest {
	var wanted bool
	switch task {
	case "code_review":
		wanted = c == source || c == test || c == pipeline
	case "security_audit":
		wanted = c == source || c == settings || c == pipeline
	case "deps_audit":
		wanted = c == manifest || c == pipeline
	case "docs_drift":
		if c == source || c == settings || c == manifest {
			return onChange
		}
		wanted = c == document
	default:
		wanted = c != ignored
	}
	if wanted {
		return always
	}
	return none
}

// maxSettingsBytes tells settings, and notes in a .txt file, from a data set.
const maxSettingsBytes = 32 << 10

func readable(file snapshot.File) bool {
	return !file.Binary && file.Size > 0 && utf8.ValidString(file.Path)
}

// classify takes any text that it does not recognise for source code, so that no
// language goes unreviewed.
func classify(file snapshot.File) class {
	if !readable(file) || file.Generated {
		return ignored
	}
	dir, name := path.Split(strings.ToLower(file.Path))
	inTests := false
	for folder := range strings.SplitSeq(dir, "/") {
		switch folder {
		case "vendor", "node_modules", "third_party", "third-party", "bower_components", "testdata", "fixtures", "__snapshots__":
			return ignored
		case "test", "tests", "__tests__", "spec", "e2e":
			inTests = true
		}
	}
	c := classifyName(dir, name)
	switch {
	case (c == settings || c == document && path.Ext(name) == ".txt") && (inTests || file.Size > maxSettingsBytes):
		return ignored
	case c == source && (inTests || isTestName(name)):
		return test
	}
	return c
}

func classifyName(dir, name string) class {
	ext := path.Ext(name)
	switch name {
	case "go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json",
		"package.resolved", ".gitignore", ".gitattributes", ".dockerignore", ".prettierignore", ".eslintignore", ".npmignore",
		".git-blame-ignore-revs", ".editorconfig", ".mailmap", "codeowners":
		return ignored
	case "go.mod", "package.json", "deno.json", "cargo.toml", "pyproject.toml", "setup.cfg", "pipfile", "environment.yml",
		"gemfile", "composer.json", "pom.xml", "build.gradle", "build.gradle.kts", "libs.versions.toml", "build.sbt",
		"packages.config", "directory.packages.props", "pubspec.yaml", "podfile", "package.swift", "mix.exs", "vcpkg.json",
		"conanfile.txt", "chart.yaml", "pnpm-workspace.yaml", ".gitmodules", ".pre-commit-config.yaml", ".tool-versions",
		".nvmrc", ".node-version", ".python-version", ".ruby-version":
		return manifest
	case "setup.py", "cmakelists.txt", "jenkinsfile", ".gitlab-ci.yml", ".travis.yml", "action.yml", "compose.yml", "compose.yaml":
		return pipeline
	}
	switch {
	case ext == ".txt" && (strings.Contains(name, "requirements") || path.Base(dir) == "requirements"):
		return manifest
	case isPipeline(dir, name, ext):
		return pipeline
	}
	c := classifyExtension(ext)
	if c == document || ext == "" || ext == ".apache" || ext == ".mit" || ext == ".lesser" {
		stem := strings.TrimSuffix(name, ext)
		if strings.HasPrefix(stem, "license-") || strings.HasPrefix(stem, "licence-") {
			return ignored
		}
		switch stem {
		case "license", "licence", "unlicense", "patents", "copying", "notice", "authors", "contributors", "changelog", "changes", "history", "news",
			"code_of_conduct", "conduct", "maintainers", "version":
			return ignored
		case "readme":
			return document
		}
	}
	return c
}

func isPipeline(dir, name, ext string) bool {
	if ext == ".yml" || ext == ".yaml" {
		return strings.HasSuffix(dir, "/workflows/") || strings.HasSuffix(dir, ".circleci/") || strings.HasPrefix(name, "docker-compose")
	}
	return ext == ".dockerfile" || strings.TrimSuffix(name, ext) == "dockerfile" || name == "containerfile"
}

func classifyExtension(ext string) class {
	switch ext {
	case ".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt":
		return document
	case ".json", ".jsonc", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".properties", ".plist", ".example":
		return settings
	case ".csproj", ".fsproj", ".gemspec", ".cabal":
		return manifest
	case ".lock", ".lockfile", ".svg", ".csv", ".tsv", ".jsonl", ".ndjson", ".map", ".snap", ".golden", ".log", ".po", ".pot",
		".patch", ".diff", ".crt", ".pub", ".pbxproj":
		return ignored
	}
	return source
}

func isTestName(name string) bool {
	base := strings.TrimSuffix(name, path.Ext(name))
	for _, suffix := range []string{"_test", ".test", "_spec", ".spec"} {
		if strings.HasSuffix(base, suffix) {
			return true
		}
	}
	return strings.HasPrefix(base, "test_")
}
