package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Repo is a working tree as seen from one of its folders. Listings cover that
// folder alone, and their paths are slash-separated and relative to it.
type Repo struct {
	git   Runner
	depth int // how many folders dir lies below the top
}

// Open finds the working tree that holds dir. A bare repository has none, and
// is ErrNotRepository like any plain folder.
func Open(ctx context.Context, dir string) (*Repo, error) {
	git := in(dir)
	out, err := git.Output(ctx, "rev-parse", "--is-inside-work-tree", "--show-cdup")
	if err != nil {
		return nil, err
	}
	inside, up, _ := strings.Cut(out, "\n")
	if inside != "true" {
		return nil, notRepository(dir)
	}
	return &Repo{git: git, depth: strings.Count(up, "../")}, nil
}

// Root returns the real path of the top of the working tree that holds dir.
func Root(ctx context.Context, dir string) (string, error) {
	root, err := in(dir).Output(ctx, "rev-parse", "--show-toplevel")
	return filepath.FromSlash(root), err
}

// AtRoot reports whether the folder is the top of its working tree.
func (r *Repo) AtRoot() bool { return r.depth == 0 }

// Ignored reports whether the repository's ignore rules cover the folder itself.
func (r *Repo) Ignored(ctx context.Context) (bool, error) {
	if r.AtRoot() {
		return false, nil
	}
	// Asked about ".", git would apply the rules for what is inside the folder.
	_, err := r.git.Output(ctx, "check-ignore", "--quiet", "--no-index", "--", "../"+filepath.Base(r.git.Dir))
	if AnsweredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// MergeBase returns the id of the newest commit that ref and HEAD share.
func (r *Repo) MergeBase(ctx context.Context, ref string) (string, error) {
	commit, err := r.resolve(ctx, ref)
	if err != nil {
		return "", err
	}
	head, err := r.resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	base, err := r.git.Output(ctx, "merge-base", commit, head)
	if AnsweredNo(err) {
		return "", r.explain(ctx, fmt.Errorf("%q has %w", ref, ErrNoMergeBase), "name a branch that this one started from")
	}
	return base, err
}

func (r *Repo) resolve(ctx context.Context, ref string) (string, error) {
	unknown := fmt.Errorf("%q: %w", ref, ErrUnknownRef)
	// A leading "-" would be an option and a leading "^" a negation.
	if ref == "" || ref[0] == '-' || ref[0] == '^' || strings.ContainsRune(ref, 0) {
		return "", fmt.Errorf("%w; name one such as main or HEAD~3", unknown)
	}
	id, err := r.git.Output(ctx, "rev-parse", "--quiet", "--verify", ref+"^{commit}")
	exit, failed := errors.AsType[*exitError](err)
	switch {
	case !failed:
		return id, err
	case exit.stderr != "": // such as "no upstream configured"
		return "", fmt.Errorf("%w: %s", unknown, strings.TrimPrefix(exit.stderr, "fatal: "))
	case ref == "HEAD":
		return "", fmt.Errorf("%w; the current branch needs a first commit", unknown)
	default:
		return "", r.explain(ctx, unknown, "check the spelling, or fetch it")
	}
}

// explain adds the cure to an error about missing history: the given one,
// unless the clone is shallow, which is then the likelier cause.
func (r *Repo) explain(ctx context.Context, err error, cure string) error {
	if shallow, _ := r.git.Output(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return fmt.Errorf("%w; %w", err, ErrShallow)
	}
	return fmt.Errorf("%w; %s", err, cure)
}
