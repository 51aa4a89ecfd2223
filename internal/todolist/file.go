package todolist

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const maxBytes = 2 << 20

// ErrMissing means that there is no file at a list's path.
var ErrMissing = errors.New("does not exist")

// Load reads the list at path. A fault of the file is an [*Error].
func Load(path string) (List, error) {
	unlock := lock(path, (*flock.Flock).TryRLockContext)
	data, err := read(path)
	if unlock(); err != nil {
		return List{}, err
	}
	source, _ := decode(data)
	list, problem := parse(split(source))
	if problem != nil {
		problem.Path = path
		return List{}, problem
	}
	return list, nil
}

// lock keeps our own jobs and processes from meeting a mark that is half written.
// Editors take no lock, so one that cannot be had is done without.
func lock(path string, try func(*flock.Flock, context.Context, time.Duration) (bool, error)) (unlock func()) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	file := flock.New(path, flock.SetFlag(os.O_RDONLY|syscall.O_NONBLOCK))
	_, _ = try(file, ctx, time.Millisecond)
	return func() { file.Close() }
}

func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the list %s %w; `nightshift todo init NAME` makes one", path, ErrMissing)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &Error{Path: path, Message: "it is not a file; give the path of a Markdown task list"}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if len(data) > maxBytes {
		return nil, &Error{Path: path, Message: fmt.Sprintf("it is over %d MB; split it", maxBytes>>20)}
	}
	return data, err
}

// decode keeps the BOM and the line endings, and says how to write the text back.
func decode(data []byte) (string, encoding.Encoding) {
	codec := encoding.Nop
	if bytes.HasPrefix(data, []byte("\xff\xfe")) {
		codec = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	} else if bytes.HasPrefix(data, []byte("\xfe\xff")) {
		codec = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	decoded, _ := codec.NewDecoder().Bytes(data) // what is broken is replaced, not refused
	return string(decoded), codec
}

// ApplyProgress takes over the record that Autonomous Agent Nightshift keeps of a
// Bulletproof plan in the project at dir, if there is one.
func (l List) ApplyProgress(dir string) error {
	path := filepath.Join(dir, ".agent-logs", "bulletproof-progress.json")
	data, err := os.ReadFile(path)
	if l.Format != Bulletproof || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var progress struct {
		Completed    []int `json:"completed"`
		Failed       []int `json:"failed"`
		Skipped      []int `json:"skipped"`
		ChromeReview []int `json:"chrome_review"`
	}
	if err == nil {
		err = json.Unmarshal(data, &progress)
	}
	if err != nil {
		return &Error{Path: path, Message: fmt.Sprintf("it cannot be read (%v); mend it, or delete it to run every step", err)}
	}
	for i, task := range l.Tasks {
		switch {
		case slices.Contains(progress.Completed, task.Number), slices.Contains(progress.ChromeReview, task.Number):
			l.Tasks[i].State = Done
		case slices.Contains(progress.Failed, task.Number):
			l.Tasks[i].State = Failed
		case slices.Contains(progress.Skipped, task.Number):
			l.Tasks[i].State = Skipped
		}
	}
	return nil
}
