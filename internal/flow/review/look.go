package review

import (
	"context"

	"nightshift/internal/snapshot"
	"nightshift/internal/store"
)

// A look is stored in batches of about this size, so that it neither holds a project
// in memory nor keeps other writers waiting.
const (
	lookBatchFiles = 500
	lookBatchBytes = 4 << 20
)

// look gives each unseen file its present text as an unread baseline, so that an edit
// costs its difference and not the whole file. One that is cut short is finished by
// the next.
func (b *backlog) look(ctx context.Context, db *store.Store) error {
	for len(b.unseen) > 0 {
		batch := b.unseen[:batchLength(b.unseen)]
		texts := make([]string, len(batch))
		for i, file := range batch {
			var err error
			if texts[i], err = readText(b.snap, file.Path); err != nil {
				return err
			}
		}
		err := db.InTx(ctx, func(tx *store.Tx) error {
			if err := lockBaselines(ctx, tx); err != nil {
				return err
			}
			for i, file := range batch {
				// Adding never replaces, since a job may have read the file meanwhile.
				seen := store.Baseline{Path: file.Path, Hash: file.Hash.String(), Unread: true}
				if err := tx.AddBaseline(ctx, b.coverage.Pair, seen, texts[i]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		b.unseen = b.unseen[len(batch):]
	}
	return nil
}

func batchLength(files []snapshot.File) (n int) {
	for size := int64(0); n < min(len(files), lookBatchFiles) && size < lookBatchBytes; n++ {
		size += files[n].Size
	}
	return n
}
