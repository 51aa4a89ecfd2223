package sandbox

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"nightshift/internal/text"
)

// mirrors are the person's choices of package registry, without their logins.
type mirrors struct {
	// urls are by the public registry that they stand in for.
	urls  map[string][]string
	env   environment
	seeds map[string]string
	cargo string
}

// mirrorVariables hold one URL or a list of them.
var mirrorVariables = map[string][]string{
	goRegistry:  {"GOPROXY", "GOSUMDB"},
	npmRegistry: {"NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY"},
	pipRegistry: {"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL"},
}

func findMirrors(person environment) mirrors {
	m := mirrors{urls: map[string][]string{}, seeds: map[string]string{}}
	// The files that hold these settings are hidden, so variables carry them.
	env := goSettings(person).with(pipSettings(person).pairs()...).with(person.pairs()...)
	m.env = env.only(slices.Concat(authorities, []string{"GO*", "CGO_*", "PIP_*"})...).only(slices.Concat(settings, authorities)...)
	for registry, names := range mirrorVariables {
		for name, value := range env.only(names...) {
			m.env[name] = m.adopt(registry, value)
		}
	}
	m.readNpm(person)
	m.readCargo(person)
	return m
}

// The parts of a list of URLs, which commas, bars or spaces separate.
var (
	loginPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|://|[,|\s])[^/]*@`) })
	queryPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[?#][^,|\s]*`) })
	urlPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://[^,|\s]+`) })
)

// adopt notes the URLs in a setting, and returns it without their logins.
func (m *mirrors) adopt(registry, value string) string {
	value = queryPattern().ReplaceAllString(loginPattern().ReplaceAllString(value, "$1"), "")
	m.urls[registry] = append(m.urls[registry], urlPattern().FindAllString(value, -1)...)
	return value
}

// goSettings are what `go env -w` wrote.
func goSettings(env environment) environment {
	for _, path := range []string{
		env["GOENV"],
		filepath.Join(env.folder("XDG_CONFIG_HOME", ".config"), "go/env"),
		env.folder("", "Library/Application Support/go/env"),
	} {
		if found := readSettings(path, ""); len(found) > 0 {
			return found
		}
	}
	return nil
}

// pipSettings turns pip's files into the variables that mean the same.
func pipSettings(env environment) environment {
	found := environment{}
	for _, path := range []string{
		"/etc/pip.conf", env.folder("", ".pip/pip.conf"), env.folder("", "Library/Application Support/pip/pip.conf"),
		filepath.Join(env.folder("XDG_CONFIG_HOME", ".config"), "pip/pip.conf"), env["PIP_CONFIG_FILE"],
	} {
		for _, section := range []string{"global", "install"} {
			for key, value := range readSettings(path, section) {
				found["PIP_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))] = value
			}
		}
	}
	return found
}

// readNpm makes a file, because variables would win over a project's own .npmrc.
func (m *mirrors) readNpm(env environment) {
	npmrc := readSettings(cmp.Or(env["NPM_CONFIG_USERCONFIG"], env["npm_config_userconfig"], env.folder("", ".npmrc")), "")
	kept := npmrc.only("strict-ssl", "omit-lockfile-registry-resolved", "legacy-peer-deps", "ignore-scripts", "audit", "fund", "nodedir")
	for key, value := range npmrc.only("registry", "@*:registry") {
		kept[key] = m.adopt(npmRegistry, os.Expand(strings.Trim(value, `"'`), func(name string) string { return env[name] }))
	}
	if len(kept) > 0 {
		m.seeds[".npmrc"] = strings.Join(kept.pairs(), "\n") + "\n"
	}
	if file := npmrc["cafile"]; file != "" && m.env["npm_config_cafile"] == "" {
		m.env["npm_config_cafile"] = file
	}
}

func (m *mirrors) readCargo(env environment) {
	var config struct {
		Source map[string]struct {
			ReplaceWith string `toml:"replace-with"`
			Registry    string
		}
		Registries map[string]struct{ Index string }
	}
	for _, name := range []string{"config", "config.toml"} {
		if _, err := toml.DecodeFile(filepath.Join(env.folder("CARGO_HOME", ".cargo"), name), &config); err == nil {
			break
		}
	}
	name := config.Source["crates-io"].ReplaceWith
	m.cargo = m.adopt(cargoRegistry, cmp.Or(config.Source[name].Registry, config.Registries[name].Index))
}

// configureCargo names the mirror in the policy's CARGO_HOME: cargo has no
// variable that replaces a source.
func (m mirrors) configureCargo(policy Policy) error {
	home := environment{}.with(policy.Env...)["CARGO_HOME"]
	if !withinAny(home, policy.Writable) {
		return nil
	}
	path := filepath.Join(home, "config.toml")
	if _, err := os.Lstat(path); err != nil && m.cargo == "" {
		return nil
	}
	return policy.edit(path, func(root *os.Root, name string) error {
		if m.cargo == "" {
			return root.RemoveAll(name)
		}
		config := fmt.Sprintf("[source.crates-io]\nreplace-with = \"mirror\"\n[source.mirror]\nregistry = %q\n", m.cargo)
		draft := fmt.Sprint(name, ".", rand.Uint64()) // other boxes may be reading it
		if err := root.WriteFile(draft, []byte(config), 0o600); err != nil {
			return err
		}
		return root.Rename(draft, name)
	})
}

// readSettings reads one section of a file of key = value lines. The section of
// the lines before any heading is "".
func readSettings(path, section string) environment {
	if !filepath.IsAbs(path) {
		return nil
	}
	data, _ := os.ReadFile(path)
	return parseSettings(text.Decode(data), section)
}

func parseSettings(content, section string) environment {
	found := environment{}
	current, key := "", ""
	for raw := range strings.Lines(content) {
		line := strings.TrimSpace(raw)
		name, value, assigns := strings.Cut(line, "=")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			current, key = strings.Trim(line, "[]"), ""
		case current != section:
		case key != "" && raw[0] != line[0] && (!assigns || strings.Contains(name, "://")): // pip's lists go on, indented
			found[key] = strings.TrimSpace(found[key] + " " + line)
		case assigns:
			key = strings.TrimSpace(name)
			found[key] = strings.TrimSpace(value)
		}
	}
	return found
}
