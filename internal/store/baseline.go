package store

import (
	"context"
	"errors"
)

// Baselines maps each file that a pair has read to the hash of what it read.
func (q Queries) Baselines(ctx context.Context, pair Pair) (map[string]string, error) {
	hashes := map[string]string{}
	collect := func(row scanner) (struct{}, error) {
		var path, hash string
		err := row.Scan(&path, &hash)
		hashes[path] = hash
		return struct{}{}, err
	}
	_, err := all(ctx, q, collect, `SELECT path, hash FROM baselines WHERE project_id = $1 AND task = $2`, pair.ProjectID, pair.Task)
	return hashes, err
}

// BaselineText returns the text with the hash, or "" if no baseline uses it any more.
func (q Queries) BaselineText(ctx context.Context, hash string) (string, error) {
	content, err := one(ctx, q, scanValue[string], `SELECT content FROM baseline_texts WHERE hash = $1`, hash)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return content, err
}

// SetBaseline records that a pair has read content as the file at path. Pairs share
// texts, so whoever changes baselines first takes the same [Tx.Lock].
func (tx *Tx) SetBaseline(ctx context.Context, pair Pair, path, hash, content string) error {
	if err := tx.DropBaseline(ctx, pair, path); err != nil {
		return err
	}
	err := tx.exec(ctx, `INSERT INTO baseline_texts (hash, content) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		hash, append([]byte{}, content...))
	if err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO baselines (project_id, task, path, hash) VALUES ($1, $2, $3, $4)`,
		pair.ProjectID, pair.Task, path, hash)
}

// DropBaseline forgets what a pair read at path, and the text if nothing else uses it.
func (tx *Tx) DropBaseline(ctx context.Context, pair Pair, path string) error {
	hash, err := one(ctx, tx.Queries, scanValue[string],
		`DELETE FROM baselines WHERE project_id = $1 AND task = $2 AND path = $3 RETURNING hash`, pair.ProjectID, pair.Task, path)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM baseline_texts WHERE hash = $1 AND NOT EXISTS (SELECT 1 FROM baselines WHERE hash = $1)`, hash)
}

// DropBaselines forgets all that a pair has read.
func (tx *Tx) DropBaselines(ctx context.Context, pair Pair) error {
	if err := tx.exec(ctx, `DELETE FROM baselines WHERE project_id = $1 AND task = $2`, pair.ProjectID, pair.Task); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM baseline_texts WHERE NOT EXISTS (SELECT 1 FROM baselines b WHERE b.hash = baseline_texts.hash)`)
}
