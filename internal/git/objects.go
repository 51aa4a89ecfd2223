package git

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// TreeEntry is a regular file or a submodule in a commit.
type TreeEntry struct {
	Path      string
	ID        string // the blob, or the submodule's commit
	Submodule bool
}

// Tree lists the files and submodules of a commit, given by its id. Symbolic
// links are left out.
func (r *Repo) Tree(ctx context.Context, commit string) ([]TreeEntry, error) {
	var entries []TreeEntry
	err := r.git.Records(ctx, []string{"ls-tree", "-r", "-z", "--", commit}, func(record string) error {
		if entry, ok := parseTreeEntry(record); ok {
			entries = append(entries, entry)
		}
		return nil
	})
	return entries, err
}

// parseTreeEntry reads "mode type id\tpath".
func parseTreeEntry(record string) (TreeEntry, bool) {
	head, path, _ := strings.Cut(record, "\t")
	entry := TreeEntry{
		Path:      path,
		ID:        head[strings.LastIndexByte(head, ' ')+1:],
		Submodule: strings.HasPrefix(head, submoduleMode),
	}
	return entry, entry.Submodule || strings.HasPrefix(head, "100")
}

// Blobs returns the content of blobs by id, as stored: no filter is applied.
// It leaves out those over limit bytes and those that a partial clone lacks.
func (r *Repo) Blobs(ctx context.Context, ids []string, limit int) (map[string][]byte, error) {
	blobs := make(map[string][]byte, len(ids))
	for len(ids) > 0 {
		err := r.git.Objects(ctx, ids, limit, func(o Object) error {
			if ids = ids[1:]; o.Content != nil {
				blobs[o.ID] = o.Content
			}
			return nil
		})
		if exit, ok := errors.AsType[*exitError](err); ok && len(ids) > 0 && strings.Contains(exit.stderr, "promisor remote") {
			ids = ids[1:] // Git 2.39 dies at a blob that it may not fetch, so go on after it.
		} else if err != nil {
			return nil, err
		}
	}
	return blobs, nil
}

// Object is what the repository has under an id.
type Object struct {
	ID      string
	Missing bool
	Size    int
	Content []byte // nil if it is missing or over the limit
}

// Objects visits the objects with these ids in order, and loads those of at most
// limit bytes. An error from visit ends the reading and is returned.
func (r Runner) Objects(ctx context.Context, ids []string, limit int, visit func(Object) error) error {
	if len(ids) == 0 {
		return nil
	}
	return r.WithInput(Lines(ids, "\n")).Stream(ctx, []string{"cat-file", "--batch"}, func(out *bufio.Reader) error {
		for range ids {
			object, err := readObject(out, limit)
			if err != nil {
				return err
			}
			if err := visit(object); err != nil {
				return err
			}
		}
		return nil
	})
}

// readObject reads "id type size\ncontent\n" or "id missing\n".
func readObject(out *bufio.Reader, limit int) (Object, error) {
	header, err := out.ReadString('\n')
	id, _, _ := strings.Cut(header, " ")
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return Object{ID: id, Missing: true}, err
	}
	size, err := strconv.Atoi(header[strings.LastIndexByte(header, ' ')+1 : len(header)-1])
	if err != nil || size < 0 {
		return Object{}, fmt.Errorf("git cat-file answered %q", header)
	}
	if size > limit {
		_, err := out.Discard(size + 1)
		return Object{ID: id, Size: size}, err
	}
	content := make([]byte, size+1)
	_, err = io.ReadFull(out, content)
	return Object{ID: id, Size: size, Content: content[:size]}, err
}

// IsID reports whether text is the full id of an object, in SHA-1 or SHA-256.
func IsID(text string) bool {
	return (len(text) == 2*sha1.Size || len(text) == 2*sha256.Size) && strings.Trim(text, "0123456789abcdef") == ""
}

// BlobID returns the id that content has in the repository that the id like
// comes from, whose length tells SHA-1 from SHA-256.
func BlobID(content []byte, like string) string {
	sum := sha1.New()
	if len(like) == hex.EncodedLen(sha256.Size) {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}
