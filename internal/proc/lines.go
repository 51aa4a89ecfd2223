package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/fsnotify/fsnotify"
)

// MaxLine is the most of one line that [Lines.Next] returns.
const MaxLine = 2 << 20

// A reader polls quickly at first, and turns to file notifications once it has
// waited for about a second: closing a watch costs 10 to 25 ms on Linux, which a
// short run would notice at exit. The slow poll finds the death of an adopted
// process, and stands in where no watch can be had.
const (
	quickPoll  = time.Millisecond
	quickPolls = 1000
	slowPoll   = 250 * time.Millisecond
)

// Line is one line of a transcript.
type Line struct {
	// Text has no newline, and is valid until the next call of [Lines.Next].
	Text []byte
	// Cut is how many bytes past [MaxLine] were dropped.
	Cut int64
	// End is the offset of the next line.
	End int64
}

// Lines follows a transcript. One goroutine calls Next; any may call Close.
type Lines struct {
	// NoWait ends the lines at the last whole one, even while the process lives.
	NoWait bool

	process *Process
	file    *os.File
	reader  *bufio.Reader
	line    Line // what has been read of the next line
	exited  bool // the process was seen dead, so the next end of file is final

	waits   int
	changed chan struct{}
	open    context.Context // ends at Close or Detach
	close   context.CancelFunc
}

// Lines reads the transcript from offset: zero, or the End of a [Line].
func (p *Process) Lines(offset int64) (*Lines, error) {
	file, err := os.Open(p.path(stdoutFile))
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		file.Close()
		return nil, err
	}
	l := &Lines{
		process: p,
		file:    file,
		reader:  bufio.NewReaderSize(file, 64<<10),
		line:    Line{End: offset},
		changed: make(chan struct{}, 1),
	}
	l.open, l.close = context.WithCancel(p.attached)
	return l, nil
}

// Next waits for a whole line. Once the process is dead it returns what is left,
// an unterminated last line included, and then [io.EOF]. A call that ctx ends
// loses nothing.
func (l *Lines) Next(ctx context.Context) (Line, error) {
	for {
		if err := l.process.interrupted(ctx); err != nil {
			return Line{}, err
		}
		chunk, err := l.reader.ReadSlice('\n')
		l.line.End += int64(len(chunk))
		if err == nil {
			l.keep(chunk[:len(chunk)-1])
			return l.take(), nil
		}
		l.keep(chunk)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case !errors.Is(err, io.EOF):
			return Line{}, err
		case l.exited && len(l.line.Text) > 0:
			return l.take(), nil
		case l.exited:
			return Line{}, io.EOF
		case l.process.Alive() && l.NoWait:
			return Line{}, io.EOF
		case l.process.Alive():
			l.wait(ctx)
		default:
			l.exited = true
		}
	}
}

// Close releases the transcript. It is safe to repeat.
func (l *Lines) Close() error {
	defer l.close()
	if err := l.file.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

func (l *Lines) keep(chunk []byte) {
	room := min(len(chunk), MaxLine-len(l.line.Text))
	l.line.Text = append(l.line.Text, chunk[:room]...)
	l.line.Cut += int64(len(chunk) - room)
}

func (l *Lines) take() Line {
	line := l.line
	l.line = Line{Text: line.Text[:0], End: line.End}
	return line
}

// wait returns when it is worth reading again.
func (l *Lines) wait(ctx context.Context) {
	l.waits++
	pause := quickPoll
	if l.waits > quickPolls {
		pause = slowPoll
	} else if l.waits == quickPolls {
		go l.watch()
	}
	select {
	case <-time.After(pause):
	case <-l.changed:
	case <-l.process.reaped:
	case <-l.open.Done():
	case <-ctx.Done():
	}
}

func (l *Lines) watch() {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return
	}
	defer watcher.Close()
	if watcher.Add(l.file.Name()) != nil {
		return
	}
	for {
		select {
		case l.changed <- struct{}{}: // the first covers writes from before the watch
		default:
		}
		select {
		case <-watcher.Events:
		case <-watcher.Errors: //nolint:errcheck // an overflow is one more reason to look
		case <-l.open.Done():
			return
		}
	}
}
