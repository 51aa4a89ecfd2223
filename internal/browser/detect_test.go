package browser

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestDetectServer(t *testing.T) {
	dev := func(script string) string { return `{"scripts": {"//": ["a comment"], "dev": "` + script + `"}}` }
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"nothing":       {map[string]string{"app/package.json": `{"scripts": {"test": "jest"}}`}, ""},
		"broken":        {map[string]string{"app/package.json": `{`}, ""},
		"vite":          {map[string]string{"app/package.json": "\ufeff" + dev("vite"), "app/index.html": ""}, `npm run dev -- --port "$PORT" --strictPort`},
		"monorepo":      {map[string]string{"app/package.json": dev("tsc && cross-env A=b next dev -p 3000"), "pnpm-lock.yaml": ""}, `pnpm run dev --port "$PORT"`},
		"declared":      {map[string]string{"app/package.json": dev("astro dev"), "package.json": `{"packageManager": "yarn@4.1.0"}`}, `yarn run dev --port "$PORT"`},
		"not the last":  {map[string]string{"app/package.json": dev("vite build && node server.js"), "app/bun.lock": ""}, "bun run dev"},
		"start":         {map[string]string{"app/package.json": `{"scripts": {"start": "react-scripts start"}}`}, "npm run start"},
		"django":        {map[string]string{"app/manage.py": "", "app/package.json": dev("vite")}, `python3 manage.py runserver --noreload "127.0.0.1:$PORT"`},
		"a plain index": {map[string]string{"app/index.html": ""}, `"$NIGHTSHIFT_EXECUTABLE" nightshift-browser-files`},
	} {
		c.files[".git"] = ""
		if got := DetectServer(filepath.Join(folder(t, c.files), "app")); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFind(t *testing.T) {
	dir := folder(t, map[string]string{"my bin/chromium": "", "my bin/brave": "", "project/google-chrome": ""})
	t.Chdir(dir)
	environ := []string{"PATH=project:" + dir + "/my bin"}
	for setting, want := range map[string]string{"": "/my bin/chromium", "brave": "/my bin/brave", dir + "/project/google-chrome": "/project/google-chrome"} {
		if got, err := Find(setting, environ); err != nil || got != dir+want {
			t.Errorf("Find(%q) = %q, %v; want %q", setting, got, err, dir+want)
		}
	}
	for _, setting := range []string{"edge", dir} {
		if _, err := Find(setting, environ); err == nil || !strings.Contains(err.Error(), "browser.binary") {
			t.Errorf("Find(%q) gave %v, want an error that names the setting", setting, err)
		}
	}
}
