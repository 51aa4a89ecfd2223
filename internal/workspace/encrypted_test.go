//go:build unix

package workspace

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"nightshift/internal/testkit/gittest"
)

func TestWhatTheUserEncryptsIsNeverCommittedInTheClear(t *testing.T) {
	repo := gittest.Init(t, files{".gitattributes": "secrets/** filter=git-crypt\n*.ipynb filter=strip\n", "secrets/old": "cipher"})
	gittest.Git(t, repo, "config", "filter.git-crypt.clean", "false")
	gittest.Git(t, repo, "config", "filter.strip.clean", "false")
	f := mirrorOf(t, newStore(t), repo)
	tree := f.tree(Work)
	gittest.Write(t, tree.Root(), files{"secrets/old": "plain", "secrets/new": "plain", "notes.ipynb": "{}"})

	captured, err := tree.Capture(t.Context(), CaptureOptions{Parent: f.head, Message: "change"})
	must(t, err)
	set, err := f.Diff(t.Context(), f.head, captured.Commit)
	must(t, err)
	if len(set.Files) != 1 || set.Files[0].Path != "notes.ipynb" {
		t.Errorf("committed %+v", set.Files)
	}
	if diff := cmp.Diff([]string{"secrets/new", "secrets/old"}, captured.Dropped); diff != "" {
		t.Error(diff)
	}
}
