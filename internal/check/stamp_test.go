package check

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func stamp(tb testing.TB, plan Plan, root string) string {
	tb.Helper()
	stamp, err := plan.SetupStamp(filepath.Join(root, plan.Project), root)
	if err != nil {
		tb.Fatal(err)
	}
	return stamp
}

func TestStampFollowsWhatSetupReads(t *testing.T) {
	project := files{
		"package.json": `{"workspaces": ["apps/**"]}`, "apps/[web]/package.json": "{}", "apps/[web]/requirements.txt": "", "deps.sh": "",
		".nightshift/nightshift.toml": "check.setup = ['sh ./deps.sh']",
	}
	plan, root := project.plan(t, "apps/[web]"), project.write(t)
	for name, matters := range map[string]bool{
		"package-lock.json": true, "apps/new/package.json": true, "apps/a/b/package.json": true, "apps/[web]/requirements-dev.txt": true, "deps.sh": true,
		"apps/[web]/a.js": false, "apps/[web]/node_modules/package.json": false, "apps/node_modules/a/package.json": false,
	} {
		before := stamp(t, plan, root)
		if changed := stamp(t, plan, files{name: "new"}.writeTo(t, root)) != before; changed != matters {
			t.Errorf("%s changed the stamp: %v", name, changed)
		}
	}
	before := stamp(t, plan, root)
	if plan.Setup[0].Script = "other"; stamp(t, plan, root) == before {
		t.Error("the stamp ignores the commands")
	}
}

func TestStampReadsNothingOutsideTheTree(t *testing.T) {
	project := files{"package.json": "{}"}
	plan, root, outside := project.plan(t, ""), project.write(t), files{"a": ""}.write(t)
	before := stamp(t, plan, root)
	if err := errors.Join(os.Symlink(outside+"/a", root+"/yarn.lock"), os.Symlink(outside, root+"/patches"), os.Mkdir(root+"/bun.lock", 0o700)); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, stamp(t, plan, root), before)
}

func BenchmarkStampOf50000Files(b *testing.B) {
	project := files{"package.json": `{"workspaces": ["packages/*"]}`, "package-lock.json": string(make([]byte, 1<<20))}
	for i := range 50_000 {
		project[fmt.Sprintf("packages/%d/src/%d.js", i%100, i)], project[fmt.Sprintf("packages/%d/package.json", i%100)] = "", "{}"
	}
	plan, root := files{"package.json": project["package.json"]}.plan(b, ""), project.write(b)
	for b.Loop() {
		stamp(b, plan, root)
	}
}
