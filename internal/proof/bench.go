package proof

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"nightshift/internal/proof/lang"
	"nightshift/internal/proof/survey"
	"nightshift/internal/sandbox"
)

// maxReport bounds the report that is read.
const maxReport = 64 << 20

// errTree marks a tree whose own content is in the way of a run. That is a verdict,
// not a fault of ours.
var errTree = errors.New("the tree could not be rewritten")

// bench runs tests on one state of the tree after another.
type bench struct {
	Input
	*survey.Survey
	root *os.Root
	// scratch is a folder in the tree, since nothing else is sure to be writable in the sandbox.
	scratch string
	runs    int
	// rewritten says that the sources may not be as committed, and stale are the builds of other states.
	rewritten bool
	stale     []lang.Batch
}

func openBench(in Input, s *survey.Survey) (*bench, error) {
	if err := os.MkdirAll(in.LogDir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(in.Root)
	if err != nil {
		return nil, err
	}
	return &bench{Input: in, Survey: s, root: root, scratch: ".nightshift-proof-" + rand.Text()}, nil
}

func (b *bench) site() lang.Site {
	return lang.Site{Tree: b.root.FS(), Root: b.Root, Project: path.Clean(b.Project), Scratch: filepath.Join(b.Root, b.scratch)}
}

// close puts the commit back, and rebuilds what resetting the tree would leave as it is.
func (b *bench) close(ctx context.Context) error {
	defer b.root.Close()
	if err := b.root.RemoveAll(b.scratch); err != nil || !b.rewritten {
		return blameTree(err)
	}
	if err := write(b.root, b.Sources, committed(b.Sources)); err != nil {
		return blameTree(err)
	}
	for _, batch := range b.stale {
		if _, err := b.Box.Run(ctx, b.command(batch, batch.Build, "rebuild", b.Timeout)); err != nil {
			return err
		}
	}
	return nil
}

func blameTree(err error) error {
	if err == nil || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EROFS) {
		return err
	}
	return fmt.Errorf("%w (%w)", errTree, err)
}

func (b *bench) command(batch lang.Batch, script, label string, limit time.Duration) sandbox.Command {
	return sandbox.Command{
		Script: script, Args: batch.Args, Dir: batch.Dir, Timeout: limit,
		Env: append(slices.Clip(batch.Env), lang.ReportVariable+"="+filepath.Join(b.Root, b.scratch, "report")),
		Log: filepath.Join(b.LogDir, fmt.Sprintf("proof-%02d-%s.log", b.runs, label)),
	}
}

// outcome is how one test ended, in the batch of this index.
type outcome struct {
	lang.Result
	batch int
	name  string
}

// run is the tests of one state, by an identity that holds from state to state.
type run struct {
	tests    map[string]outcome
	took     time.Duration
	timedOut bool
}

// run runs the batches that have a script. A nil state leaves the tree as it is.
func (b *bench) run(ctx context.Context, batches []lang.Batch, s state, label string, limit time.Duration) (run, error) {
	b.runs++
	r := run{tests: map[string]outcome{}}
	if s != nil {
		b.rewritten = true
		if err := write(b.root, b.Sources, s); err != nil {
			return r, blameTree(err)
		}
	}
	for i, batch := range batches {
		if batch.Script == "" {
			continue
		}
		if err := b.prepare(batch); err != nil {
			return r, blameTree(err)
		}
		script := batch.Script
		if batch.Build != "" && s != nil {
			script = "(" + batch.Build + "\n) || exit\n" + script
			if !slices.ContainsFunc(b.stale, func(built lang.Batch) bool { return built.Dir == batch.Dir }) {
				b.stale = append(b.stale, batch)
			}
		}
		command := b.command(batch, script, label, limit)
		ended, err := b.Box.Run(ctx, command)
		if err != nil {
			return r, err
		}
		r.took, r.timedOut = r.took+ended.Took, r.timedOut || ended.TimedOut
		results := settle(batch.Read(b.report()), ended)
		for _, result := range results {
			// A suite may have no title, and pytest writes a case right after its test.
			name := strings.ReplaceAll(strings.TrimPrefix(strings.Join(result.Path, batch.Separator), batch.Separator), "::[", "[")
			r.tests[fmt.Sprint(i, "\x00", result.Group, "\x00", strings.Join(result.Path, "\x00"))] = outcome{result, i, name}
		}
		if err := logResults(command.Log, results); err != nil {
			return r, err
		}
	}
	return r, ctx.Err()
}

// prepare makes the scratch folder anew, so that nothing of an earlier run is read.
func (b *bench) prepare(batch lang.Batch) error {
	err := errors.Join(b.root.RemoveAll(b.scratch), b.root.Mkdir(b.scratch, 0o755))
	for name, content := range batch.Helpers {
		err = errors.Join(err, b.root.WriteFile(path.Join(b.scratch, name), []byte(content), 0o644))
	}
	return err
}

// report is empty if the tests left none, or something else in its place.
func (b *bench) report() []byte {
	name := path.Join(b.scratch, "report")
	if info, err := b.root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxReport {
		return nil
	}
	content, _ := b.root.ReadFile(name)
	return content
}
