package browser

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Find gives the path of the browser: the `browser.binary` setting if there is
// one, and else a Chrome or Chromium on environ's PATH or among a Mac's applications.
func Find(binary string, environ []string) (string, error) {
	folders := filepath.SplitList(variable(environ, "PATH"))
	if binary != "" {
		if filepath.IsAbs(binary) {
			folders = []string{"/"}
		}
		if path, found := firstProgram(folders, binary); found {
			return path, nil
		}
		return "", fmt.Errorf("browser.binary: %s is not a program; give the full path of Chromium or Chrome, or remove the setting", binary)
	}
	// Chrome comes first because Ubuntu's Chromium is a snap, which cannot start in a sandbox.
	if path, found := firstProgram(folders, "google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "chrome"); found {
		return path, nil
	}
	applications := []string{"/Applications", variable(environ, "HOME") + "/Applications"}
	if path, found := firstProgram(applications, "Google Chrome.app/Contents/MacOS/Google Chrome", "Chromium.app/Contents/MacOS/Chromium"); found {
		return path, nil
	}
	return "", errors.New("the browser test needs Chromium or Chrome, and neither is on PATH; " +
		"install one (on Debian, `apt install chromium`), name it in the setting browser.binary, or pass --skip-chrome")
}

// firstProgram skips relative folders, which would let a project supply the browser.
func firstProgram(folders []string, names ...string) (string, bool) {
	for _, name := range names {
		for _, folder := range folders {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && strings.HasPrefix(folder, "/") {
				return path, true
			}
		}
	}
	return "", false
}

func variable(environ []string, name string) string {
	for _, pair := range slices.Backward(environ) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}
