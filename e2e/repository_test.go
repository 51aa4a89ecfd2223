//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"nightshift/internal/testkit/gittest"
)

// repository is the replay's own account of one project, kept from git and from the
// prompts that reached the model, and not from nightshift's records.
type repository struct {
	source, dir string
	// commits and trees are by night.
	commits []string
	trees   []map[string]blob
	// cares has the paths that each task is for.
	cares    map[string]map[string]bool
	readings []reading
}

type blob struct {
	id   string
	size int
}

// reading is a file that a task was handed, up to its end.
type reading struct {
	task, path string
	night      int
}

func (repo *repository) checkOut(tb testing.TB, commit string) {
	tb.Helper()
	gittest.Git(tb, repo.dir, "checkout", "--quiet", "--detach", commit)
	tree := map[string]blob{}
	for entry := range strings.SplitSeq(gittest.Git(tb, repo.dir, "ls-tree", "-r", "-z", "--long", "HEAD"), "\x00") {
		details, path, _ := strings.Cut(entry, "\t")
		var mode string
		var b blob
		if _, err := fmt.Sscanf(details, "%s blob %s %d", &mode, &b.id, &b.size); err == nil {
			tree[path] = b
		}
	}
	repo.trees = append(repo.trees, tree)
}

func (repo *repository) noteRead(task string, night int, files map[string]bool) {
	for path, toItsEnd := range files {
		if toItsEnd {
			repo.readings = append(repo.readings, reading{task, path, night})
		}
	}
}

// wholeSize is what a review of the whole project would hand over for a task.
func (repo *repository) wholeSize(task string, night int) (size int) {
	for path := range repo.cares[task] {
		size += repo.trees[night][path].size
	}
	return size
}

// followChanges gives the nights that each change waited for the task, and the files
// whose change still waits after so many. Further edits to a waiting file are part of
// its change, and a change that is undone or deleted before it is read is none.
func (repo *repository) followChanges(task string, nights int) (waits []int, unread []string) {
	for _, path := range slices.Sorted(maps.Keys(repo.cares[task])) {
		known, since := repo.trees[0][path], 0
		for night, tree := range repo.trees[:nights] {
			now, exists := tree[path]
			if !exists || now == known {
				since = night + 1
			}
			if slices.Contains(repo.readings, reading{task, path, night}) {
				if since <= night {
					waits = append(waits, night-since)
				}
				known, since = now, night+1
			}
		}
		if since < nights {
			unread = append(unread, path)
		}
	}
	return waits, unread
}
