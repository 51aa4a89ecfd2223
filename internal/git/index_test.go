//go:build unix

package git

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/testkit/gittest"
)

func TestParseIndexAgreesWithGit(t *testing.T) {
	for format, idSize := range map[string]int{"sha1": 20, "sha256": 32} {
		dir := t.TempDir()
		gittest.Git(t, dir, "init", "--object-format="+format)
		for n := 1; n <= 9; n++ { // every length of padding
			name := strings.Repeat("x", n)
			gittest.Write(t, dir, map[string]string{name: name, "dir/" + name: ""})
		}
		gittest.Git(t, dir, "add", ".")
		gittest.Git(t, dir, "update-index", "--skip-worktree", "xx", "xxxxx")
		tree := gittest.Git(t, dir, "write-tree")
		parse := func() (*Index, error) {
			data, _ := os.ReadFile(dir + "/.git/index")
			return ParseIndex(string(data), idSize)
		}
		index, err := parse()
		if err != nil {
			t.Fatal(err)
		}
		got := []string{index.Tree}
		for _, e := range index.Entries {
			got = append(got, fmt.Sprintf("%s %o %s 0\t%s", map[bool]string{false: "H", true: "S"}[e.Skipped], e.Mode, e.ID(), e.Path))
			if info, _ := os.Stat(dir + "/" + e.Path); e.Stat.Modified != info.ModTime().UnixNano() || int64(e.Stat.Size) != info.Size() {
				t.Errorf("%s has status %+v", e.Path, e.Stat)
			}
		}
		if diff := cmp.Diff(tree+"\n"+gittest.Git(t, dir, "ls-files", "-t", "--stage"), strings.Join(got, "\n")); diff != "" {
			t.Error(diff)
		}
		gittest.Git(t, dir, "rm", "--cached", "x")
		if index, _ := parse(); index.Tree != "" {
			t.Errorf("an outdated tree: %s", index.Tree)
		}
		gittest.Git(t, dir, "update-index", "--index-version=4")
		if _, err := parse(); !errors.Is(err, ErrBadIndex) {
			t.Errorf("version 4: %v", err)
		}
	}
}

func FuzzParseIndex(f *testing.F) {
	data, _ := os.ReadFile(gittest.Init(f, map[string]string{"a": "", "b/c": ""}) + "/.git/index")
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if index, err := ParseIndex(string(data), 20); err == nil && index.Tree != "" && !IsID(index.Tree) {
			t.Errorf("got the tree %q", index.Tree)
		}
	})
}
