//go:build unix

package sandbox

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMirrorsCarryOverWithoutLogins(t *testing.T) {
	home := t.TempDir()
	for name, content := range map[string]string{
		".config/go/env": "GOPROXY=https://me:pw@go.example.org/a|https://b.example.org,direct\nGOFLAGS=-mod=mod\nGOAUTH=netrc\nGOTOOLCHAIN=auto\n",
		".npmrc": "\ufeff; mine\r\nregistry = \"https://${NPM_HOST}/npm/?key=pw\"\r\n@shop:registry=https://shop.example.org\r\n" +
			"//npm.example.org/:_authToken=pw\r\n_auth=pw\r\ncafile=/certs/ca.pem\r\n",
		".config/pip/pip.conf": "[global]\nindex-url = https://me:pw@pip.example.org/simple\nproxy = http://me:pw@proxy\n" +
			"[install]\nextra-index-url =\n  https://one.example.org/?a=pw\n  https://two.example.org\n[list]\ncert = other\n",
		".cargo/config.toml": "[source.crates-io]\nreplace-with = 'corp'\n[registries.corp]\nindex = 'sparse+https://cargo.example.org/'\ntoken = 'pw'\n",
	} {
		write(filepath.Join(home, name), content, 0o600)
	}
	got := findMirrors(environment{"HOME": home, "NPM_HOST": "npm.example.org", "GOTOOLCHAIN": "local"})
	want := environment{
		"GOPROXY": "https://go.example.org/a|https://b.example.org,direct", "GOFLAGS": "-mod=mod", "GOTOOLCHAIN": "local",
		"PIP_INDEX_URL": "https://pip.example.org/simple", "PIP_EXTRA_INDEX_URL": "https://one.example.org/ https://two.example.org",
		"npm_config_cafile": "/certs/ca.pem",
	}
	// The machine's own /etc/pip.conf may add to them.
	if diff := cmp.Diff(want, got.env.without("PIP_CERT", "PIP_*TIMEOUT", "PIP_DISABLE_*", "PIP_TRUSTED_HOST", "PIP_FIND_LINKS")); diff != "" {
		t.Error(diff)
	}
	if want := "@shop:registry=https://shop.example.org\nregistry=https://npm.example.org/npm/\n"; got.seeds[".npmrc"] != want {
		t.Errorf(".npmrc is %q", got.seeds[".npmrc"])
	}
	if got.cargo != "sparse+https://cargo.example.org/" {
		t.Errorf("cargo's mirror is %q", got.cargo)
	}
	for registry, want := range map[string]int{goRegistry: 2, npmRegistry: 2, pipRegistry: 3, cargoRegistry: 1} {
		if urls := got.urls[registry]; len(urls) != want {
			t.Errorf("%s has the mirrors %v", registry, urls)
		}
	}
}

func FuzzMirrorKeepsNoPassword(f *testing.F) {
	for _, odd := range []string{"", "%zz", ",", "|", "@", " ", "#", "?", "1,"} {
		f.Add(odd)
	}
	f.Fuzz(func(t *testing.T, odd string) {
		if strings.ContainsAny(odd, "/\n") {
			t.Skip("a slash or a line's end ends the login")
		}
		m := mirrors{urls: map[string][]string{}}
		for _, value := range parseSettings("index = https://HUSH:1234"+odd+"HUSH@example.org/", "") {
			if got := m.adopt(pipRegistry, value); strings.Contains(got, "HUSH") {
				t.Errorf("%q became %q", value, got)
			}
		}
	})
}
