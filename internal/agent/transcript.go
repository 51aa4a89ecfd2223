package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"nightshift/internal/proc"
)

// position is a place between two events: so many events into the line that
// starts at offset.
type position struct {
	offset int64
	taken  int
}

// transcript reads a process's output as events.
type transcript struct {
	lines   *proc.Lines
	decoder Decoder
	at      position
	queue   []Event // the rest of the current line
	lineEnd int64
}

func openTranscript(process *proc.Process, decoder Decoder) (*transcript, error) {
	lines, err := process.Lines(0)
	if err != nil {
		return nil, err
	}
	return &transcript{lines: lines, decoder: decoder}, nil
}

// next returns [io.EOF] once the process is gone and everything is read.
func (t *transcript) next(ctx context.Context) (Event, error) {
	if err := t.fill(ctx); err != nil {
		return nil, err
	}
	event := t.queue[0]
	t.queue = t.queue[1:]
	t.at.taken++
	if len(t.queue) == 0 {
		t.at = position{offset: t.lineEnd}
	}
	return event, nil
}

// fill waits until there is an event to take.
func (t *transcript) fill(ctx context.Context) error {
	if len(t.queue) > 0 {
		return nil
	}
	line, err := t.lines.Next(ctx)
	if err == nil {
		t.queue, t.lineEnd = t.decode(line), line.End
	}
	return err
}

// decode gives at least one event, since any line is a sign of life.
func (t *transcript) decode(line proc.Line) []Event {
	if line.Cut > 0 {
		size := int64(len(line.Text)) + line.Cut
		return []Event{Notice{Text: fmt.Sprintf("an output line of %d MB was cut, and is not shown", size>>20)}}
	}
	if events := t.decoder.Decode(line.Text); len(events) > 0 {
		return events
	}
	return []Event{Progress{}}
}

// Read yields the events of the conversation in processDir from its start: those
// so far or, with follow, all until the process ends. Any number may read a
// process that someone else runs. An error is the last thing yielded.
func Read(ctx context.Context, a Agent, processDir string, follow bool) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		process, err := proc.Adopt(processDir)
		if err != nil {
			yield(nil, err)
			return
		}
		replay(ctx, process, a.NewDecoder(), follow)(yield)
	}
}

func replay(ctx context.Context, process *proc.Process, decoder Decoder, follow bool) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		t, err := openTranscript(process, decoder)
		if err != nil {
			yield(nil, err)
			return
		}
		defer t.lines.Close()
		t.lines.NoWait = !follow
		for {
			event, err := t.next(ctx)
			if errors.Is(err, io.EOF) || !yield(event, err) || err != nil {
				return
			}
		}
	}
}
