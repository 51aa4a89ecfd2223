//go:build unix

package snapshot

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"nightshift/internal/testkit/gittest"
)

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	files := tree{}
	for _, folder := range []string{"", "a/", "a/a/", "a/b/", "b/", "b/x/a/"} {
		for _, name := range []string{"ab", "c.o", "{a,b}", "#a", "!a", "a "} {
			files[folder+name] = ""
		}
	}
	project, gitDir := gittest.Plain(t, files), gittest.Init(t, nil)+"/.git"
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := func() string {
		var lines strings.Builder
		for range 1 + random.IntN(4) {
			lines.WriteString(pick("", "", "!") + pick("", "", "/"))
			for range random.IntN(3) {
				lines.WriteString(pick("a", "b", "*", "**", "?") + "/")
			}
			lines.WriteString(pick("a", "b", "*", "**", "a*", "*.o", "?b", "[a-b]", "[!a]*", "{a,b}", "#a", `\#a`, `\!a`, `a\ `, "[", ""))
			lines.WriteString(pick("", "", "/", "  ") + pick("\n", "\r\n"))
		}
		return lines.String()
	}
	for range 300 {
		rules := tree{".gitignore": text(), "a/.gitignore": text()}
		gittest.Write(t, project, rules)
		l := lister{project: project, maxFiles: 100}
		must(t, l.walk(t.Context(), "", nil))
		got, want := map[string]bool{}, map[string]bool{}
		for _, e := range l.entries {
			got[e.path] = true
		}
		out := gittest.Git(t, project, "--git-dir", gitDir, "--work-tree=.", "ls-files", "--others", "--exclude-standard")
		for line := range strings.Lines(out) {
			want[strings.TrimSuffix(line, "\n")] = true
		}
		equal(t, fmt.Sprintf("files under %q", rules), got, want)
	}
}
