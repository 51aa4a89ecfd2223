package steps

import (
	"context"
	"fmt"
	"syscall"
	"time"
)

// whileDiskHasRoom returns a context that ends, with [syscall.ENOSPC] in its cause,
// when the disk fills. An agent whose output is being lost only seems silent.
func (t *Turns) whileDiskHasRoom(ctx context.Context) (context.Context, context.CancelFunc) {
	const least, interval = 1 << 20, 250 * time.Millisecond
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		poll := time.NewTicker(interval)
		defer poll.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-poll.C:
			}
			if free, err := t.Gates.FreeBytes(); err == nil && free < least {
				end(fmt.Errorf("the disk that holds nightshift's home filled up during the turn (%w); free some space", syscall.ENOSPC))
			}
		}
	}()
	return ctx, func() { end(nil) }
}
