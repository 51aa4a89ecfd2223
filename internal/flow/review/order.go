package review

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"
)

// sort puts changes first, and the product before what surrounds it. A folder's
// files stay together, and folders that were worked on lately come before the rest.
func (b *backlog) sort() {
	const day = 24 * time.Hour
	daysIdle := map[string]time.Duration{}
	for i, file := range b.pending {
		b.pending[i].rank = file.urgency()
		dir, days := folderOf(file), b.snap.TakenAt.Sub(file.ModTime)/day
		if known, ok := daysIdle[dir]; !ok || days < known {
			daysIdle[dir] = days
		}
	}
	slices.SortFunc(b.pending, func(x, y pendingFile) int {
		xDir, yDir := folderOf(x), folderOf(y)
		if x.rank != y.rank || xDir == yDir {
			return cmp.Or(x.rank-y.rank, cmp.Compare(x.Path, y.Path))
		}
		return cmp.Or(cmp.Compare(daysIdle[xDir], daysIdle[yDir]), cmp.Compare(xDir, yDir))
	})
}

func folderOf(file pendingFile) string {
	dir, _ := path.Split(file.Path)
	return dir
}

// urgency is lowest for what is to be read first.
func (f pendingFile) urgency() int {
	const product, surroundings, tests, unchanged = 0, 1, 2, 3
	rank := product
	if f.class == test {
		rank = tests
	} else if besideProduct(f) {
		rank = surroundings
	}
	if !f.changed {
		rank += unchanged
	}
	return rank
}

// besideProduct goes by the top folder alone: deeper down, "example" is as likely
// to be part of a Java package's name.
func besideProduct(f pendingFile) bool {
	top, _, nested := strings.Cut(strings.ToLower(f.Path), "/")
	switch strings.TrimPrefix(top, "_") {
	case "example", "examples", "sample", "samples", "demo", "demos", "bench", "benches", "benchmark", "benchmarks",
		"script", "scripts", "tools", "contrib", "hack":
		return nested
	case "doc", "docs", "website":
		return nested && f.class != document
	}
	return nested && top[0] == '.'
}
