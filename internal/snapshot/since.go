package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"nightshift/internal/git"
)

// Change is a file of the snapshot that differs from an earlier commit.
type Change struct {
	Path string
	// Before is the earlier content, with the line ends that the file has now.
	// It is nil if the file is new, or if that content is withheld or not in the
	// clone.
	Before []byte
}

// Since returns the files that differ from the merge base of ref and HEAD, sorted
// by path. It compares the snapshot's own content, so uncommitted and untracked
// files count, and later edits to the project do not. A file that was only moved,
// or differs only in its line ends, has not changed.
//
// Its errors wrap those of package git, such as git.ErrNotRepository.
func (s *Snapshot) Since(ctx context.Context, ref string) ([]Change, error) {
	repo, err := git.Open(ctx, s.project)
	if errors.Is(err, git.ErrNotRepository) {
		return nil, fmt.Errorf("%w, so there is no %q to compare it with; review all of it instead", err, ref)
	}
	if err != nil {
		return nil, err
	}
	commit, err := repo.MergeBase(ctx, ref)
	if err != nil {
		return nil, err
	}
	base := newBase(commit)
	if err := base.add(ctx, s, repo, commit, ""); err != nil {
		return nil, err
	}
	suspects, err := s.suspects(ctx, base)
	if err != nil {
		return nil, err
	}
	if err := base.fetch(ctx, suspects); err != nil {
		return nil, err
	}
	var changes []Change
	for _, file := range suspects {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		now, err := s.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		before := base.before(file.Path, now)
		if before == nil || !sameContent(before, now, file.Hash) {
			changes = append(changes, Change{Path: file.Path, Before: withLineEndsOf(now, before)})
		}
	}
	return changes, nil
}

// suspects returns the files that the ids of the base's blobs cannot clear.
func (s *Snapshot) suspects(ctx context.Context, base *base) ([]File, error) {
	cleared := make([]bool, len(s.Files))
	err := visitAll(ctx, s.Dir, len(s.Files), func(w *worker, i int) error {
		path := s.Files[i].Path
		content, st := w.content(path)
		if st.shape != shapeFile {
			return fmt.Errorf("cannot read %s in the snapshot at %s", path, s.Dir)
		}
		cleared[i] = base.has(path, content) || bytes.Contains(content, crlf) && base.has(path, toLF(content))
		return nil
	})
	var suspects []File
	for i, file := range s.Files {
		if !cleared[i] {
			suspects = append(suspects, file)
		}
	}
	return suspects, err
}

// sameContent reports whether checking out blob could have given a file's content.
func sameContent(blob, content []byte, hash Hash) bool {
	if bytes.HasPrefix(blob, []byte("version https://git-lfs")) && bytes.Contains(blob, []byte("\noid sha256:"+hash.String())) {
		return true
	}
	return bytes.Equal(toLF(blob), toLF(content))
}

var lf, crlf = []byte("\n"), []byte("\r\n")

// toLF leaves binary content alone, as git does.
func toLF(content []byte) []byte {
	if isBinary(content) {
		return content
	}
	return bytes.ReplaceAll(content, crlf, lf)
}

// withLineEndsOf undoes what autocrlf did to before on its way into the
// repository, so that a diff shows only the lines that were edited.
func withLineEndsOf(now, before []byte) []byte {
	lines := bytes.Count(now, lf)
	if len(before) == 0 || lines == 0 || bytes.Count(now, crlf) != lines || isBinary(before) {
		return before
	}
	return bytes.ReplaceAll(toLF(before), lf, crlf)
}
