package browser

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/text"
)

// DetectServer is the shell command that starts the project's own dev server on
// $PORT, or "" if the project defines none.
func DetectServer(projectDir string) string {
	scripts := readPackage(projectDir).Scripts
	script := cmp.Or(named(scripts.Dev, "dev"), named(scripts.Start, "start"), named(scripts.Serve, "serve"))
	switch {
	case has(projectDir, "manage.py"): // Beside it, a package.json builds the assets.
		return `python3 manage.py runserver --noreload "127.0.0.1:$PORT"`
	case script.name != "":
		return script.command(packageManager(projectDir))
	case has(projectDir, "index.html"):
		return `"$` + selfVariable + `" ` + filesRole
	}
	return ""
}

type packageJSON struct {
	PackageManager string
	Scripts        struct{ Dev, Start, Serve string }
}

func readPackage(dir string) (pkg packageJSON) {
	if has(dir, "package.json") {
		data, _ := os.ReadFile(filepath.Join(dir, "package.json"))
		_ = json.Unmarshal([]byte(text.Decode(data)), &pkg) // A broken one is for the check to report.
	}
	return pkg
}

// has is false of a FIFO, which would block its reader.
func has(dir, name string) bool {
	info, err := os.Stat(filepath.Join(dir, name))
	return err == nil && info.Mode().IsRegular()
}

// packageManager looks upwards, as far as the root of a monorepo.
func packageManager(dir string) string {
	lockfiles := [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"}}
	for {
		declared, _, _ := strings.Cut(strings.TrimPrefix(readPackage(dir).PackageManager, "^"), "@")
		if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared) {
			return declared
		}
		for _, lock := range lockfiles {
			if has(dir, lock[0]) {
				return lock[1]
			}
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return "npm"
		}
		dir = filepath.Dir(dir)
	}
}

type script struct{ name, body string }

func named(body, name string) script {
	if strings.TrimSpace(body) == "" {
		return script{}
	}
	return script{name, body}
}

func (s script) command(manager string) string {
	command := manager + " run " + s.name
	options := s.portOptions()
	switch {
	case options == "":
		return command
	case manager == "npm": // The others would pass the dashes on.
		return command + " -- " + options
	}
	return command + " " + options
}

// portOptions are for the script's last command, which is the one that gets them.
// A server that is not known here is trusted to read $PORT.
func (s script) portOptions() string {
	words := strings.Fields(s.body[strings.LastIndexAny(s.body, "&;|")+1:])
	program := slices.IndexFunc(words, func(word string) bool {
		return !strings.Contains(word, "=") && !slices.Contains([]string{"cross-env", "env", "npx", "bunx", "--bun"}, word)
	})
	if program < 0 {
		return ""
	}
	switch words[program] {
	case "vite":
		return `--port "$PORT" --strictPort`
	case "next", "nuxt", "nuxi", "astro", "ng", "gatsby", "parcel", "webpack-dev-server", "vue-cli-service",
		"react-router", "vitepress", "docusaurus", "rsbuild", "eleventy":
		return `--port "$PORT"`
	case "webpack":
		if slices.Contains(words, "serve") {
			return `--port "$PORT"`
		}
	}
	return ""
}
