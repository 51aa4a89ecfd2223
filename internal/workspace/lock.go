package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// lock is a held lock file. Unlike those of the flock package, it can be handed to git.
type lock struct{ file *os.File }

func takeLock(ctx context.Context, path string) (lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return lock{}, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return lock{}, err
	}
	l := lock{file}
	for err == nil {
		var taken bool
		if taken, err = l.try(); taken {
			return l, nil
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(2 * time.Millisecond):
		}
	}
	file.Close()
	return lock{}, err
}

// locked runs work while it holds the lock file at path.
func locked(ctx context.Context, path string, work func() error) error {
	l, err := takeLock(ctx, path)
	if err != nil {
		return err
	}
	defer l.release()
	return work()
}

// locked returns the tree once no other call works on it, and no git that a killed
// process left behind. The caller must release its lock.
func (t *Tree) locked(ctx context.Context) (_ *Tree, err error) {
	mine := *t
	mine.lock, err = takeLock(ctx, t.path("lock"))
	return &mine, err
}
