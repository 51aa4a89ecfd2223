package store

import (
	"context"
	"errors"
)

// Project is a directory that nightshift has worked on. Its path identifies it.
type Project struct {
	ID   int64
	Path string
	Name string
	// Configured is true if Name came from the config and not from the folder.
	Configured bool
}

func scanProject(row scanner) (p Project, err error) {
	err = row.Scan(&p.ID, &p.Path, &p.Name, &p.Configured)
	return p, err
}

// Projects lists every project, oldest first.
func (q Queries) Projects(ctx context.Context) ([]Project, error) {
	return all(ctx, q, scanProject, `SELECT id, path, name, configured FROM projects ORDER BY id`)
}

// SaveProject adds the project at p.Path or renames it, and returns it with its id.
func (q Queries) SaveProject(ctx context.Context, p Project) (Project, error) {
	stored, err := one(ctx, q, scanProject, `SELECT id, path, name, configured FROM projects WHERE path = $1`, []byte(p.Path))
	p.ID = stored.ID
	if errors.Is(err, ErrNotFound) {
		p.ID, err = q.next(ctx, "project")
	}
	if err != nil || p == stored {
		return p, err
	}
	return one(ctx, q, scanProject, `
		INSERT INTO projects (id, path, name, configured) VALUES ($1, $2, $3, $4)
		ON CONFLICT (path) DO UPDATE SET name = excluded.name, configured = excluded.configured
		RETURNING id, path, name, configured`, p.ID, []byte(p.Path), p.Name, p.Configured)
}

// MoveProject lets a project keep its history at a new path.
func (q Queries) MoveProject(ctx context.Context, id int64, path string) error {
	return q.exec(ctx, `UPDATE projects SET path = $2 WHERE id = $1`, id, []byte(path))
}
