package snapshot

import (
	"bytes"
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// status is what a cursor finds at a path.
type status struct {
	shape shape
	stamp stamp
}

type shape uint8

const (
	shapeMissing shape = iota
	shapeFile
	shapeFolder
	shapeSymlink
	shapeOther // a special file, or one that cannot be reached
)

// worker is what one goroutine of visitAll keeps from one file to the next.
type worker struct {
	*cursor
	buffer bytes.Buffer
}

// visitAll calls visit for 0 to n-1 on all processors, until one call fails.
// Each worker takes runs of neighbours, which tend to share a folder.
func visitAll(ctx context.Context, root string, n int, visit func(w *worker, i int) error) error {
	const run = 128
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), (n+run-1)/run) {
		group.Go(func() error {
			c, err := openCursor(root)
			if err != nil {
				return err
			}
			defer c.close()
			w := &worker{cursor: c}
			for ctx.Err() == nil {
				start := int(next.Add(run) - run)
				if start >= n {
					return nil
				}
				for i := start; i < min(start+run, n); i++ {
					if err := visit(w, i); err != nil {
						return err
					}
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
