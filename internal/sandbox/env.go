package sandbox

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// environment holds variables by name.
type environment map[string]string

var (
	// settings change how programs behave, and hold no secret.
	settings = []string{
		"HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LANGUAGE", "LC_*", "LOCALE_ARCHIVE",
		"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH",
		"SDKROOT", "DEVELOPER_DIR", "MACOSX_DEPLOYMENT_TARGET",
		"GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "CGO_ENABLED", "CGO_*FLAGS",
		"PYENV_VERSION", "RBENV_VERSION", "ASDF_*_VERSION", "MISE_*_VERSION",
		"PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PIP_DEFAULT_TIMEOUT", "PIP_DISABLE_PIP_VERSION_CHECK", "PIP_TRUSTED_HOST",
		"COREPACK_ENABLE_*", "UV_NATIVE_TLS", "RUSTUP_TOOLCHAIN", "RUSTUP_AUTO_INSTALL", "RUSTFLAGS", "RUST_BACKTRACE",
	}
	// authorities name the certificates that the person trusts.
	authorities = []string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
		"NPM_CONFIG_CAFILE", "npm_config_cafile", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO",
		"AWS_CA_BUNDLE", "CODEX_CA_CERTIFICATE",
	}
	// routes name the person's own proxy. In a sandbox, ours takes its place.
	routes = []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	}
	// hostOnly variables lead to places that a sandbox hides.
	hostOnly = []string{"TMPDIR", "XDG_*_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK"}
)

// with is a copy of e, and the NAME=value pairs on top.
func (e environment) with(pairs ...string) environment {
	sum := make(environment, len(e)+len(pairs))
	maps.Copy(sum, e)
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			sum[name] = value
		}
	}
	return sum
}

// only keeps the names that fit a pattern, in which * stands for any text.
func (e environment) only(patterns ...string) environment {
	kept := e.with()
	maps.DeleteFunc(kept, func(name, _ string) bool { return !fitsAny(patterns, name) })
	return kept
}

func (e environment) without(patterns ...string) environment {
	kept := e.with()
	maps.DeleteFunc(kept, func(name, _ string) bool { return fitsAny(patterns, name) })
	return kept
}

func (e environment) pairs() []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

// searchPath leaves out relative entries, which would let the working directory
// supply programs.
func (e environment) searchPath() []string {
	return slices.DeleteFunc(filepath.SplitList(e["PATH"]), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// folder is the directory that the variable names, or else the given one in the
// person's home. It is empty if neither is known.
func (e environment) folder(variable, inHome string) string {
	switch {
	case filepath.IsAbs(e[variable]):
		return filepath.Clean(e[variable])
	case inHome != "" && filepath.IsAbs(e["HOME"]):
		return filepath.Join(e["HOME"], inHome)
	}
	return ""
}

func fitsAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		fits, _ := path.Match(pattern, name)
		return fits
	})
}
