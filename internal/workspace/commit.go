package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"nightshift/internal/git"
)

// ErrConflict is returned by Rebase when both sides changed the same thing.
var ErrConflict = errors.New("the changes conflict")

// Contains reports whether ancestor is commit or lies in its history.
func (m *Mirror) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	return contains(ctx, m.git, commit, ancestor)
}

func contains(ctx context.Context, run git.Runner, commit, ancestor string) (bool, error) {
	if err := checkIDs(commit, ancestor); err != nil || commit == ancestor {
		return err == nil, err
	}
	err := run.Run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	if git.AnsweredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// TreeOf returns the id of a commit's tree, which is equal for equal content.
func (m *Mirror) TreeOf(ctx context.Context, commit string) (string, error) {
	if tree, ok := m.trees.Load(commit); ok {
		return tree.(string), nil
	}
	if err := checkIDs(commit); err != nil {
		return "", err
	}
	tree, err := m.git.Output(ctx, "rev-parse", "--quiet", "--verify", commit+"^{tree}")
	if git.AnsweredNo(err) {
		return "", fmt.Errorf("%s in the mirror of %s: %w", commit, m.user.root, git.ErrUnknownRef)
	} else if err != nil {
		return "", err
	}
	m.trees.Store(commit, tree)
	return tree, nil
}

// Rebase returns a commit on onto with the change, the message and the author of
// commit, which must have one parent. It merges three ways, follows renames, and
// fails with [ErrConflict].
func (m *Mirror) Rebase(ctx context.Context, commit, onto string) (string, error) {
	if err := checkIDs(commit, onto); err != nil {
		return "", err
	}
	out, err := m.git.Output(ctx, "rev-list", "--max-count=1", "--date=raw", "--format=%P%n%an%n%ae%n%ad%n%B", commit)
	if err != nil {
		return "", err
	}
	fields := strings.SplitN(out, "\n", 6) // after a line that repeats the id
	if len(fields) != 6 || !git.IsID(fields[1]) {
		return "", fmt.Errorf("cannot rebase %s: it does not have exactly one parent", commit)
	}
	parent, name, email, date, message := fields[1], fields[2], fields[3], fields[4], fields[5]
	if parent == onto {
		return commit, nil
	}
	tree, err := m.merge(ctx, parent, onto, commit)
	if err != nil {
		return "", err
	}
	return m.commit(ctx, tree, onto, message, "GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_AUTHOR_DATE=@"+date)
}

// merge returns the merged tree. `git merge-tree --write-tree` came only with 2.38,
// but merge-recursive is content with an empty folder, where it writes what changes.
func (m *Mirror) merge(ctx context.Context, base, ours, theirs string) (string, error) {
	scratch, err := os.MkdirTemp(m.dir, "scratch")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	run := m.over(filepath.Join(scratch, "tree"), filepath.Join(scratch, "index")).
		WithConfig("filter.lfs.process=", "filter.lfs.required=false", "merge.directoryRenames=false")
	if err := errors.Join(os.Mkdir(run.Dir, 0o700), run.Run(ctx, "read-tree", ours)); err != nil {
		return "", err
	}
	out, err := run.Output(ctx, "merge-recursive", base, "--", ours, theirs)
	if git.AnsweredNo(err) {
		conflicts, _ := partition(strings.Split(out, "\n"), func(line string) bool { return strings.HasPrefix(line, "CONFLICT") })
		return "", fmt.Errorf("%w: %s", ErrConflict, strings.Join(conflicts[:min(len(conflicts), 10)], "; "))
	} else if err != nil {
		return "", err
	}
	return run.Output(ctx, "write-tree")
}

// commitIfChanged returns parent itself if it has this tree.
func (m *Mirror) commitIfChanged(ctx context.Context, tree, parent, message string) (string, error) {
	if old, err := m.TreeOf(ctx, parent); err != nil || old == tree {
		return parent, err
	}
	return m.commit(ctx, tree, parent, message)
}

// commit makes a commit in the user's name, unless the variables in env say otherwise.
func (m *Mirror) commit(ctx context.Context, tree, parent, message string, env ...string) (string, error) {
	author, authorEmail := m.user.identity("author")
	committer, committerEmail := m.user.identity("committer")
	message = strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", ""), "\uFFFD")
	commit, err := m.git.
		WithEnv("GIT_AUTHOR_NAME="+author, "GIT_AUTHOR_EMAIL="+authorEmail).
		WithEnv("GIT_COMMITTER_NAME="+committer, "GIT_COMMITTER_EMAIL="+committerEmail).
		WithEnv(env...).
		WithInput(strings.NewReader(strings.TrimRight(message, "\n")+"\n")).
		Output(ctx, "commit-tree", "-p", parent, tree)
	if err != nil {
		return "", err
	}
	m.trees.Store(commit, tree)
	return commit, m.keep(commit)
}

// stage takes some paths out of the index of run, and then puts others in from its disk.
func stage(ctx context.Context, run git.Runner, remove, add []string) error {
	if err := updateIndex(ctx, run, remove, "--force-remove"); err != nil {
		return err
	}
	return updateIndex(ctx, run, add, "--add", "--replace")
}

func updateIndex(ctx context.Context, run git.Runner, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := append(append([]string{"update-index"}, flags...), "-z", "--stdin")
	return run.WithInput(git.Lines(paths, "\x00")).Run(ctx, args...)
}
