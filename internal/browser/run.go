package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"nightshift/internal/redact"
	"nightshift/internal/sandbox"
	"nightshift/internal/text"
)

const (
	defaultWait = time.Minute
	// stepWait is how long a step waits for the page to become what it needs.
	stepWait = 10 * time.Second
	// testTime is what a test may take beyond the wait for its server.
	testTime = 10 * time.Minute
	// maxOrders keeps within the 128 KiB that Linux allows one variable.
	maxOrders = 100 << 10
)

// Request describes one browser test.
type Request struct {
	// Binary and Environ are for [Find].
	Binary  string
	Environ []string
	// Server is a shell command that serves the project on $PORT.
	Server string
	// Path is the first page, unless the first step opens another. Empty means "/".
	Path string
	// Wait is how long the server may take to answer. Zero means a minute.
	Wait  time.Duration
	Steps []Step
	// Prefix names the evidence: Prefix+".log", "-light.png", "-dark.png" and
	// "-failure.png". Its folder must exist, and must not be writable in the box.
	Prefix   string
	Redactor *redact.Redactor
}

// Result is the verdict of a browser test. Its texts are redacted and bounded.
type Result struct {
	Passed bool `json:"passed"`
	// Problems are sentences that an agent can fix the failure from.
	Problems []string `json:"problems,omitempty"`
	// Steps counts those that ran, a failed one too, and Assertions the expectations among them.
	Steps      int `json:"steps"`
	Assertions int `json:"assertions"`
	// ConsoleErrors include uncaught exceptions.
	ConsoleErrors []string `json:"console_errors,omitempty"`
	// Screenshots are the paths of PNG files.
	Screenshots []string `json:"screenshots,omitempty"`
}

// Run starts the server in the box's folder, and takes the steps. Whatever the
// project or the steps do wrong is in the result. The error is ctx's, or means
// that the browser is missing or broken, or that our own files are.
func Run(ctx context.Context, sb *sandbox.Sandbox, box sandbox.Box, request Request) (Result, error) {
	return run(ctx, sb, box, request, stepWait)
}

func run(ctx context.Context, sb *sandbox.Sandbox, box sandbox.Box, request Request, patience time.Duration) (Result, error) {
	binary, err := Find(request.Binary, request.Environ)
	if err != nil {
		return Result{}, err
	}
	o := orders{
		Binary: binary, SearchPath: variable(request.Environ, "PATH"),
		Server: request.Server, Path: cmp.Or(request.Path, "/"), Steps: request.Steps,
		Wait: cmp.Or(request.Wait, defaultWait), Patience: patience,
	}
	found := report{Problems: o.faults()}
	if len(found.Problems) == 0 {
		box = box.With(sb.HostProgram(binary))
		if found, err = o.dispatch(ctx, box, filepath.Dir(request.Prefix)); err != nil {
			return Result{}, err
		}
	}
	e := evidence{prefix: request.Prefix, redactor: request.Redactor}
	if found.Broken != "" {
		return Result{}, fmt.Errorf("the browser %s does not work: %s; name another Chromium or Chrome in the setting browser.binary "+
			"(a snap or a Flatpak cannot start in the sandbox), or pass --skip-chrome", binary, e.sentence(found.Broken))
	}
	return e.keep(found)
}

// orders are what the driver is to do.
type orders struct {
	Binary string
	// SearchPath is the person's own PATH, where the box's starts with the project's programs.
	SearchPath     string
	Server, Path   string
	Steps          []Step
	Wait, Patience time.Duration
}

// report is the driver's answer. Nothing in it is redacted yet.
type report struct {
	// Broken says why the browser did not start.
	Broken            string
	Problems          []string
	Steps, Assertions int
	ConsoleErrors     []string
	// Journal is what happened, a line for each step and each message.
	Journal []string
	// ServerOutput is the end of what the server printed.
	ServerOutput string
	// BlameServer asks for that output among the problems.
	BlameServer bool
	Screenshots map[view][]byte
}

func (o orders) faults() []string {
	switch {
	case strings.TrimSpace(o.Server) == "":
		return []string{"There is no command that starts the dev server; set `command` under [browser] in .nightshift/nightshift.toml."}
	case !isPath(o.Path):
		return []string{"The first page must be a path such as /cart, not " + o.Path + "."}
	}
	return faultsOf(o.Steps)
}

// dispatch runs the driver in the box. Its report passes through a file in dir.
func (o orders) dispatch(ctx context.Context, box sandbox.Box, dir string) (report, error) {
	encoded, err := json.Marshal(o)
	if err != nil {
		return report{}, err
	}
	if len(encoded) > maxOrders {
		return report{Problems: []string{"Together the steps are too long; use shorter texts."}}, nil
	}
	executable, err := self()
	if err != nil {
		return report{}, err
	}
	output, err := os.CreateTemp(dir, ".browser-report-")
	if err != nil {
		return report{}, err
	}
	defer os.Remove(output.Name())
	defer output.Close()

	ended, err := box.With(sandbox.Policy{Readable: []string{executable}}).Run(ctx, sandbox.Command{
		Script: `exec "$@"`, Args: []string{executable, driverRole},
		Env:     []string{ordersVariable + "=" + string(encoded), selfVariable + "=" + executable},
		Timeout: o.Wait + testTime, Log: output.Name(),
	})
	switch {
	case err != nil:
		return report{}, err
	case ended.TimedOut:
		return report{Problems: []string{"The browser test did not end within " + text.Duration(o.Wait+testTime) + "."}}, nil
	case ended.ExitCode > 128:
		return report{Problems: []string{"The browser test was killed; the dev server must not signal processes that it did not start."}}, nil
	case ended.ExitCode != 0:
		said, err := os.ReadFile(output.Name())
		return report{}, errors.Join(fmt.Errorf("the browser test did not run: %s", text.Line(string(said), maxSentence)), err)
	}
	var found report
	if err := json.NewDecoder(output).Decode(&found); err != nil {
		return report{}, fmt.Errorf("read the browser test's report: %w", err)
	}
	if advice := sandbox.Advice(ended.Refused); advice != "" {
		found.Journal = append(found.Journal, advice)
		if len(found.Problems) > 0 {
			found.Problems = append(found.Problems, advice)
		}
	}
	return found, nil
}
