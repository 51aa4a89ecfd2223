package snapshot

import (
	"bytes"
	"context"
	"path"

	"nightshift/internal/git"
)

// maxOrigins bounds the deleted files that one new file is compared with.
const maxOrigins = 64

// base is the commit that Since compares a snapshot with.
type base struct {
	commit string
	files  map[string]*baseFile // by path

	// The files that the project no longer has, which others may be renames of.
	deleted       []*baseFile
	deletedIDs    map[string]bool
	deletedByName map[string][]*baseFile
}

type baseFile struct {
	repo     *git.Repo
	path, id string
	content  []byte          // nil unless fetched
	lines    map[string]bool // of content, once needed
}

func newBase(commit string) *base {
	return &base{
		commit:        commit,
		files:         map[string]*baseFile{},
		deletedIDs:    map[string]bool{},
		deletedByName: map[string][]*baseFile{},
	}
}

// add takes in the files of a commit, putting prefix before their paths.
func (b *base) add(ctx context.Context, s *Snapshot, repo *git.Repo, commit, prefix string) error {
	tree, err := repo.Tree(ctx, commit)
	if err != nil {
		return err
	}
	for _, e := range tree {
		name := prefix + e.Path
		switch {
		case e.Submodule && s.hasFilesIn(name):
			// If the submodule lacks that commit, its files count as new.
			if sub, err := openNested(ctx, s.project, name); err == nil {
				_ = b.add(ctx, s, sub, e.ID, name+"/")
			}
		case !e.Submodule && kindByName(name) == kindCopied:
			file := &baseFile{repo: repo, path: name, id: e.ID}
			b.files[name] = file
			if _, kept := s.search(name); !kept && find(s.uncopied, name) == nil {
				b.deleted = append(b.deleted, file)
				b.deletedIDs[file.id] = true
				b.deletedByName[path.Base(name)] = append(b.deletedByName[path.Base(name)], file)
			}
		}
	}
	return ctx.Err()
}

// has reports whether the base has this content at this path or, if the path is
// new, at one that was deleted.
func (b *base) has(name string, content []byte) bool {
	if file := b.files[name]; file != nil {
		return git.BlobID(content, file.id) == file.id
	}
	return b.deletedIDs[git.BlobID(content, b.commit)]
}

// origins returns the files of the base that a path may descend from.
func (b *base) origins(name string) []*baseFile {
	if file := b.files[name]; file != nil {
		return []*baseFile{file}
	}
	if len(b.deleted) <= maxOrigins {
		return b.deleted
	}
	namesakes := b.deletedByName[path.Base(name)]
	return namesakes[:min(len(namesakes), maxOrigins)]
}

// fetch reads the origins of files, with one git process for each repository.
func (b *base) fetch(ctx context.Context, files []File) error {
	wanted := map[*git.Repo]map[*baseFile]bool{}
	for _, file := range files {
		for _, origin := range b.origins(file.Path) {
			if wanted[origin.repo] == nil {
				wanted[origin.repo] = map[*baseFile]bool{}
			}
			wanted[origin.repo][origin] = true
		}
	}
	for repo, origins := range wanted {
		var ids []string
		for origin := range origins {
			ids = append(ids, origin.id)
		}
		blobs, err := repo.Blobs(ctx, ids, maxFileSize)
		if err != nil {
			return err
		}
		for origin := range origins {
			if content := blobs[origin.id]; !holdsSecret(origin.path, content) {
				origin.content = content
			}
		}
	}
	return nil
}

// before returns the earlier content of a file. For a new path, that is the
// deleted file most like it, if they share at least half of their lines.
func (b *base) before(name string, now []byte) []byte {
	if file := b.files[name]; file != nil {
		return file.content
	}
	var best []byte
	bestShare, lines := 0.0, lineSet(now)
	for _, origin := range b.origins(name) {
		if origin.lines == nil {
			origin.lines = lineSet(origin.content)
		}
		shared := 0
		for line := range lines {
			if origin.lines[line] {
				shared++
			}
		}
		if share := float64(shared) / float64(max(len(lines), len(origin.lines), 1)); share >= 0.5 && share > bestShare {
			best, bestShare = origin.content, share
		}
	}
	return best
}

func lineSet(content []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range bytes.Lines(content) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			lines[string(line)] = true
		}
	}
	return lines
}
