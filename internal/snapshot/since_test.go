//go:build unix

package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"nightshift/internal/git"
	"nightshift/internal/testkit/gittest"
)

const isNew = "(nil)"

// since maps each changed path to its earlier content.
func since(t *testing.T, snap *Snapshot, ref string) tree {
	t.Helper()
	changes, err := snap.Since(t.Context(), ref)
	must(t, err)
	got := tree{}
	for _, change := range changes {
		got[change.Path] = string(change.Before)
		if change.Before == nil {
			got[change.Path] = isNew
		}
	}
	return got
}

func TestSince(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		project := gittest.Plain(t, tree{
			"committed": "1", "lib/edited": "2", "lib/odd\nname": "3", "was-empty": "", "touched": "4", "deleted": "5", "upstream": "6",
			"moved": "m\n", "moved-crlf": "n\n", "reworked": "a\nb\nc\n", "crlf": "x\ny\n", "crlf-edited": "x\ny\n", "binary": "\x00\n",
			"lfs":  fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 5\n", sha256.Sum256([]byte("large"))),
			".env": "A=1\nB=2\nC=3\n", "was-key": "-----BEGIN PRIVATE KEY-----",
		})
		gittest.Git(t, project, "init", "--initial-branch=main", "--object-format="+format)
		gittest.Commit(t, project, "Start")
		gittest.Git(t, project, "branch", "topic")
		gittest.Write(t, project, tree{"upstream": "later"})
		gittest.Commit(t, project, "Move on")
		gittest.Git(t, project, "checkout", "topic")
		gittest.Write(t, project, tree{"committed": "changed"})
		gittest.Commit(t, project, "Change")
		gittest.Git(t, project, "rm", "deleted", "moved", "moved-crlf", "reworked", ".env")
		gittest.Write(t, project, tree{
			"lib/edited": "changed", "lib/odd\nname": "changed", "was-empty": "x", "touched": "4", "lib/new": "new", "copy": "4",
			"there": "m\n", "there-crlf": "n\r\n", "renamed": "a\nb\nd\n", "crlf": "x\r\ny\r\n", "crlf-edited": "x\r\nz\r\n",
			"binary": "\x00\r\n", "lfs": "large", "settings": "A=1\nB=2\n", "was-key": "removed",
		})
		snap, inside := fresh(t, project), fresh(t, filepath.Join(project, "lib"))
		gittest.Write(t, project, tree{"touched": "after the take", "lib/edited": "2"})

		equal(t, format, since(t, snap, "main"), tree{
			"committed": "1", "lib/edited": "2", "lib/odd\nname": "3", "was-empty": "", "lib/new": isNew, "copy": isNew,
			"renamed": "a\nb\nc\n", "crlf-edited": "x\r\ny\r\n", "binary": "\x00\n", "settings": isNew, "was-key": isNew,
		})
		equal(t, "in a folder", since(t, inside, "main"), tree{"edited": "2", "odd\nname": "3", "new": isNew})
	}
}

func TestSinceAfterALargeMove(t *testing.T) {
	files := tree{}
	for n := range 2 * maxOrigins {
		files[fmt.Sprint("old/", n)] = fmt.Sprintln("file", n)
	}
	project := gittest.Init(t, files)
	must(t, os.Rename(filepath.Join(project, "old"), filepath.Join(project, "new")))
	gittest.Write(t, project, tree{"new/7": "file 7\nmore\n"})
	equal(t, "changes", since(t, fresh(t, project), "HEAD"), tree{"new/7": "file 7\n"})
}

func TestSinceInASubmodule(t *testing.T) {
	project := gittest.Init(t, nil)
	gittest.Git(t, project, "submodule", "add", gittest.Init(t, tree{"same": "1", "edited": "2"}), "sub")
	gittest.Commit(t, project, "Start")
	gittest.Write(t, project, tree{"sub/edited": "changed"})
	gittest.Commit(t, filepath.Join(project, "sub"), "Change")
	equal(t, "changes", since(t, fresh(t, project), "HEAD"), tree{"sub/edited": "2"})
}

func TestSinceErrors(t *testing.T) {
	for project, want := range map[string]error{
		gittest.Plain(t, nil):           git.ErrNotRepository,
		gittest.Init(t, tree{"a": "a"}): git.ErrUnknownRef,
	} {
		if _, err := fresh(t, project).Since(t.Context(), "release"); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
