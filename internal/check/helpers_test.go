package check

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/config"
	"nightshift/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// files holds contents by path.
type files map[string]string

func (f files) writeTo(tb testing.TB, root string) string {
	tb.Helper()
	for name, content := range f {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			tb.Fatal(err)
		}
	}
	return root
}

func (f files) write(tb testing.TB) string {
	tb.Helper()
	return f.writeTo(tb, filepath.Join(tb.TempDir(), "my repo"))
}

// detect is the plan for a folder of a checkout that holds the files.
func (f files) detect(tb testing.TB, project string) (Plan, error) {
	tb.Helper()
	root := f.write(tb)
	repo, err := config.LoadRepo(filepath.Join(root, project), root)
	if err != nil {
		tb.Fatal(err)
	}
	return Detect(filepath.Join(root, project), root, repo)
}

func (f files) plan(tb testing.TB, project string) Plan {
	tb.Helper()
	plan, err := f.detect(tb, project)
	if err != nil {
		tb.Fatal(err)
	}
	return plan
}

func openBox(dir string) sandbox.Box {
	return sandbox.New(sandbox.Options{Off: true, Environ: os.Environ()}).Box(sandbox.Policy{Dir: dir})
}

func run(t *testing.T, plan Plan, box sandbox.Box, options Options) Result {
	t.Helper()
	result, err := plan.Run(t.Context(), box, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}
