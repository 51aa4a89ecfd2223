package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nightshift/internal/atomicfile"
	"nightshift/internal/git"
)

const (
	keptRefs = "refs/kept"
	// maxPacks is how many packs, one from each fetch, are left before they are merged.
	maxPacks = 16
)

// has reports whether a commit is kept. Kept refs are never packed, and one that
// a crash left empty does not count.
func (m *Mirror) has(commit string) bool {
	info, err := os.Stat(m.path(keptRefs, commit))
	return err == nil && info.Size() > 0
}

// keep makes a commit reachable for good. As the ref is named after its content,
// no two writers can disagree, and it takes no git and no lock.
func (m *Mirror) keep(commit string) error {
	if m.has(commit) {
		return nil
	}
	return os.WriteFile(m.path(keptRefs, commit), []byte(commit+"\n"), 0o600)
}

// fetch brings a commit and its history into the mirror. It reads the source's
// objects as an alternate, since `git fetch` fails on a partial clone and takes
// four more processes.
func (m *Mirror) fetch(ctx context.Context, from *source, commit string) error {
	if m.has(commit) {
		return nil
	}
	return m.locked(ctx, func() error {
		if m.has(commit) {
			return nil
		}
		if err := m.copyHistory(ctx, from, commit); err != nil {
			return fmt.Errorf("cannot read commit %s of %s: %w", commit, from.root, err)
		}
		if err := m.keep(commit); err != nil {
			return err
		}
		if packs, _ := fs.Glob(os.DirFS(m.dir), "objects/pack/*.pack"); len(packs) > maxPacks {
			return m.git.WithConfig("repack.writeBitmaps=false").Run(ctx, "repack", "--quiet", "-d", "-n", "--geometric=2")
		}
		return nil
	})
}

func (m *Mirror) copyHistory(ctx context.Context, from *source, commit string) error {
	if err := m.addShallow(from); err != nil {
		return err
	}
	kept, err := names(m.path(keptRefs))
	if err != nil {
		return err
	}
	run := m.borrowing(from.objects())
	list := []string{"rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin"}
	pack := []string{"pack-objects", "--quiet", "--non-empty", "--delta-base-offset", m.path("objects", "pack", "pack")}
	if err := run.Run(ctx, "cat-file", "-e", commit+"^{commit}"); err != nil {
		return err
	}
	if err := pipe(ctx, run.WithInput(revisions(commit, kept)), list, run, pack); err != nil || !from.isPartial() {
		return err
	}
	// Old files may be missing, but not those of the commit, though the clone lacked
	// them when their commits first came here.
	if m.git.Run(ctx, "rev-list", "--objects", "--quiet", commit+"^{tree}") == nil {
		return nil
	}
	if err := run.WithInput(revisions(commit+"^{tree}", nil)).Run(ctx, append(pack, "--revs")...); err != nil {
		return errors.Join(errors.New("this partial clone lacks some of its files; check the commit out in full once "+
			"(`git sparse-checkout disable` if the checkout is sparse)"), err)
	}
	return nil
}

// addShallow notes where the history of a shallow clone ends.
func (m *Mirror) addShallow(from *source) error {
	theirs, err := os.ReadFile(filepath.Join(from.common, "shallow"))
	if len(theirs) == 0 {
		return ignoreMissing(err)
	}
	ours, err := os.ReadFile(m.path("shallow"))
	if ignoreMissing(err) != nil {
		return err
	}
	commits := slices.Compact(slices.Sorted(strings.FieldsSeq(string(ours) + "\n" + string(theirs))))
	return atomicfile.Write(m.path("shallow"), []byte(strings.Join(commits, "\n")+"\n"), 0o600)
}

// borrowing returns a git in the mirror that also sees another folder of objects.
func (m *Mirror) borrowing(objects string) git.Runner {
	return m.git.WithEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES="+quote(objects)).
		WithConfig("core.commitGraph=false", "core.multiPackIndex=false", "pack.useBitmaps=false")
}

// revisions is the input that selects what tip has and the others have not.
func revisions(tip string, others []string) *strings.Reader {
	var input strings.Builder
	input.WriteString(tip + "\n")
	for _, other := range others {
		if git.IsID(other) {
			input.WriteString("^" + other + "\n")
		}
	}
	return strings.NewReader(input.String())
}

// pipe gives the output of one git command to another.
func pipe(ctx context.Context, from git.Runner, fromArgs []string, to git.Runner, toArgs []string) error {
	var toErr error
	fromErr := from.Stream(ctx, fromArgs, func(out *bufio.Reader) error {
		toErr = to.WithInput(out).Run(ctx, toArgs...)
		return nil
	})
	return errors.Join(fromErr, toErr)
}
