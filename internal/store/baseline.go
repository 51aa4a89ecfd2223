package store

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Baseline is the text that a pair compares a file with.
type Baseline struct {
	Path, Hash string
	// Unread is true if the text was only seen. Edits to it can be told, but no agent
	// has read it through.
	Unread bool
}

// Baselines returns a pair's baselines, sorted by path.
func (q Queries) Baselines(ctx context.Context, pair Pair) ([]Baseline, error) {
	var b Baseline // shared, since there is a row for each file of a project
	columns := []any{&b.Path, &b.Hash, &b.Unread}
	scan := func(row scanner) (Baseline, error) {
		err := row.Scan(columns...)
		return b, err
	}
	baselines, err := all(ctx, q, scan, `SELECT path, hash, unread FROM baselines WHERE project_id = $1 AND task = $2`, pair.ProjectID, pair.Task)
	// ORDER BY would follow PostgreSQL's locale.
	slices.SortFunc(baselines, func(x, y Baseline) int { return strings.Compare(x.Path, y.Path) })
	return baselines, err
}

// BaselineText returns the text with the hash, or "" if no baseline uses it any more.
func (q Queries) BaselineText(ctx context.Context, hash string) (string, error) {
	content, err := one(ctx, q, scanValue[string], `SELECT content FROM baseline_texts WHERE hash = $1`, hash)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return content, err
}

// SetBaseline gives a file a baseline with this content, in place of any other. Pairs
// share texts, so whoever changes baselines first takes the same [Tx.Lock].
func (tx *Tx) SetBaseline(ctx context.Context, pair Pair, b Baseline, content string) error {
	if err := tx.DropBaseline(ctx, pair, b.Path); err != nil {
		return err
	}
	return tx.AddBaseline(ctx, pair, b, content)
}

// AddBaseline is [Tx.SetBaseline], but leaves a file that has a baseline alone.
func (tx *Tx) AddBaseline(ctx context.Context, pair Pair, b Baseline, content string) error {
	err := tx.execOne(ctx, ErrNotFound, `
		INSERT INTO baselines (project_id, task, path, hash, unread) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		pair.ProjectID, pair.Task, b.Path, b.Hash, b.Unread)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO baseline_texts (hash, content) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		b.Hash, append([]byte{}, content...))
}

// DropBaseline forgets a pair's baseline at path, and the text if nothing else uses it.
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

// DropBaselines forgets all that a pair has read or seen.
func (tx *Tx) DropBaselines(ctx context.Context, pair Pair) error {
	if err := tx.exec(ctx, `DELETE FROM baselines WHERE project_id = $1 AND task = $2`, pair.ProjectID, pair.Task); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM baseline_texts WHERE NOT EXISTS (SELECT 1 FROM baselines b WHERE b.hash = baseline_texts.hash)`)
}
