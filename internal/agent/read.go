package agent

import (
	"context"
	"errors"
	"io"
	"iter"

	"nightshift/internal/proc"
)

// Read is temporary.
func Read(ctx context.Context, a Agent, processDir string, follow bool) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		process, err := proc.Adopt(processDir)
		if err != nil {
			yield(nil, err)
			return
		}
		t, _ := openTranscript(process, a.NewDecoder())
		t.lines.NoWait = !follow
		for {
			event, err := t.next(ctx)
			if errors.Is(err, io.EOF) || !yield(event, err) || err != nil {
				return
			}
		}
	}
}
