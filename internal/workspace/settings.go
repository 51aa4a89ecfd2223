package workspace

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"nightshift/internal/atomicfile"
)

// settings are all of the user's configuration that reaches a tree: what decides
// how files are checked out, and which are ignored.
type settings struct {
	autocrlf, eol string
	lfs           bool
	// The content of the user's files, by name below a .git.
	files map[string]string
}

const (
	excludeFile          = "info/exclude"
	attributesFile       = "info/attributes"
	globalAttributesFile = "info/global-attributes"
)

func readSettings(s *source) settings {
	read := func(path string) string {
		content, _ := os.ReadFile(path) // git too passes over what it cannot read
		return strings.TrimPrefix(string(content), "\uFEFF")
	}
	return settings{
		autocrlf: cmp.Or(s.config["core.autocrlf"], "false"),
		eol:      cmp.Or(s.config["core.eol"], "native"),
		lfs:      s.config["filter.lfs.process"] != "" || s.config["filter.lfs.smudge"] != "",
		files: map[string]string{
			excludeFile:          read(s.globalFile("core.excludesfile", "ignore")) + "\n" + read(filepath.Join(s.common, excludeFile)),
			attributesFile:       read(filepath.Join(s.common, attributesFile)),
			globalAttributesFile: read(s.globalFile("core.attributesfile", "attributes")),
		},
	}
}

// install brings the files of the mirror up to date.
func (s settings) install(mirror string) error {
	for name, content := range s.files {
		path := filepath.Join(mirror, name)
		if old, _ := os.ReadFile(path); string(old) == content {
			continue
		}
		if err := atomicfile.Write(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// config returns the settings as key=value, for a repository that has the files.
func (s settings) config(gitDir string) []string {
	return []string{
		"core.autocrlf=" + s.autocrlf,
		"core.eol=" + s.eol,
		"core.safecrlf=false",
		"core.excludesFile=" + os.DevNull,
		"core.attributesFile=" + filepath.Join(gitDir, globalAttributesFile),
	}
}

// look is equal for settings under which a commit gives the same files.
func (s settings) look() string {
	text := fmt.Sprintf("%q %q %t %q %q", s.autocrlf, s.eol, s.lfs, s.files[attributesFile], s.files[globalAttributesFile])
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}
