package review

import (
	"context"

	"nightshift/internal/snapshot"
	"nightshift/internal/store"
)

// progress is what the database knows of one pair.
type progress struct {
	coverage  store.Coverage
	baselines []store.Baseline
}

func loadProgress(ctx context.Context, q store.Queries, pair store.Pair) (p progress, err error) {
	if p.coverage, err = q.Coverage(ctx, pair); err == nil {
		p.baselines, err = q.Baselines(ctx, pair)
	}
	return p, err
}

// uncovered compares the snapshot with what the pair has read and seen.
func (p progress) uncovered(snap *snapshot.Snapshot, task Task, exclude []string) *backlog {
	b := &backlog{snap: snap, coverage: p.coverage, stale: p.stale(snap)}
	if b.coverage.WatchedSince.IsZero() {
		b.coverage.WatchedSince = snap.TakenAt
	}
	b.coverage.Recipe, b.coverage.Snapshot, b.coverage.Files = task.recipe, snap.ID, 0

	staleByHash := map[string]store.Baseline{}
	for _, baseline := range b.stale {
		if _, twin := staleByHash[baseline.Hash]; !twin || !baseline.Unread {
			staleByHash[baseline.Hash] = baseline
		}
	}
	rest := p.baselines
	for file := range relevant(snap, task.Name, "", exclude) {
		for len(rest) > 0 && rest[0].Path < file.Path {
			rest = rest[1:]
		}
		var baseline store.Baseline
		if len(rest) > 0 && rest[0].Path == file.Path {
			baseline = rest[0]
		} else if baseline = staleByHash[file.Hash.String()]; baseline.Hash != "" {
			baseline.Path = file.Path
			b.renamed = append(b.renamed, baseline)
		}
		b.add(file, baseline)
	}
	b.sort()
	return b
}

// stale returns the baselines whose path is not in the snapshot.
func (p progress) stale(snap *snapshot.Snapshot) (gone []store.Baseline) {
	rest := snap.Files
	for _, baseline := range p.baselines {
		for len(rest) > 0 && rest[0].Path < baseline.Path {
			rest = rest[1:]
		}
		if len(rest) == 0 || rest[0].Path != baseline.Path {
			gone = append(gone, baseline)
		}
	}
	return gone
}

// add judges a file by its baseline, which is zero if it has none.
func (b *backlog) add(file pendingFile, baseline store.Baseline) {
	covered := false
	switch {
	case baseline.Hash == "":
		if file.changed = file.ModTime.After(b.coverage.WatchedSince); !file.changed {
			b.unseen = append(b.unseen, file.File)
		}
	case baseline.Hash != file.Hash.String():
		file.changed, file.baseline, file.unread = true, baseline.Hash, baseline.Unread
	default:
		covered = !baseline.Unread
	}
	if file.changed || file.care == always {
		b.coverage.Files++
		if !covered {
			b.pending = append(b.pending, file)
		}
	}
}

// lockBaselines comes before any change to them. Pairs share texts, and one must not
// drop what another is adding.
func lockBaselines(ctx context.Context, tx *store.Tx) error { return tx.Lock(ctx, "baselines") }

// save stores the pair's progress, now that s has been read.
func (b *backlog) save(ctx context.Context, tx *store.Tx, s slice) error {
	if b.scoped {
		return nil
	}
	if err := lockBaselines(ctx, tx); err != nil {
		return err
	}
	if err := b.tidy(ctx, tx); err != nil {
		return err
	}
	for _, p := range s {
		if err := b.moveBaseline(ctx, tx, p); err != nil {
			return err
		}
	}
	return tx.SaveCoverage(ctx, b.tally())
}

// tidy lets the baselines follow renames and deletions.
func (b *backlog) tidy(ctx context.Context, tx *store.Tx) error {
	for _, baseline := range b.renamed {
		if err := b.moveBaseline(ctx, tx, piece{Path: baseline.Path, Unread: baseline.Unread}); err != nil {
			return err
		}
	}
	for _, baseline := range b.stale {
		if err := tx.DropBaseline(ctx, b.coverage.Pair, baseline.Path); err != nil {
			return err
		}
	}
	b.renamed, b.stale = nil, nil
	return nil
}

// moveBaseline moves a file's baseline to where the piece reached.
func (b *backlog) moveBaseline(ctx context.Context, tx *store.Tx, p piece) (err error) {
	baseline, content := store.Baseline{Path: p.Path, Hash: digest(p.Reached), Unread: p.Unread}, p.Reached
	if !p.Cut {
		baseline.Hash = hashOf(b.snap, p.Path)
		if content, err = readText(b.snap, p.Path); err != nil {
			return err
		}
	}
	return tx.SetBaseline(ctx, b.coverage.Pair, baseline, content)
}
