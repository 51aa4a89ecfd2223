package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// beDriver carries out its orders and prints the report. The sandbox ends
// whatever it leaves running.
func beDriver() error {
	if err := shield(); err != nil {
		return err
	}
	var o orders
	if err := json.Unmarshal([]byte(os.Getenv(ordersVariable)), &o); err != nil {
		return fmt.Errorf("read the browser test's orders: %w", err)
	}
	_ = os.Unsetenv(ordersVariable) // The server has no need to know what is expected of it.

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	found, err := o.drive(ctx)
	if ctx.Err() != nil {
		syscall.Exit(128 + int(syscall.SIGTERM))
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(found)
}

func (o orders) drive(ctx context.Context) (report, error) {
	browser, err := launch(ctx, o.Binary, o.SearchPath)
	if err != nil {
		return report{Broken: err.Error()}, nil
	}
	defer browser.close()
	// Started second, the server cannot be why the browser did not start.
	server, err := startServer(o.Server)
	if err != nil {
		return report{}, err
	}
	if err := server.await(ctx, o.Path, o.Wait); err != nil {
		problem := fmt.Sprintf("The dev server (%s) %v.", o.Server, err)
		return report{Problems: []string{problem}, ServerOutput: server.output.String(), BlameServer: true}, nil
	}
	found := o.visit(ctx, browser, server.origin)
	found.ServerOutput = server.output.String()
	found.BlameServer = found.BlameServer || len(found.Problems) > 0 && server.hasExited()
	return found, nil
}

// visit takes the steps in a new page.
func (o orders) visit(ctx context.Context, browser *chromium, origin string) report {
	p, err := browser.newPage(ctx, origin, o.Patience)
	if err != nil {
		return report{Broken: err.Error()}
	}
	found := report{Screenshots: map[view][]byte{}}
	if failed, err := o.walk(p, &found); err != nil {
		found.Problems = append(found.Problems, fmt.Sprintf("%s failed: %v.%s", failed, err, p.describe()))
	}
	for _, v := range []view{light, dark} {
		image, err := p.screenshot(v)
		if err != nil {
			if len(found.Problems) == 0 {
				found.Problems = append(found.Problems, "No screenshot could be taken: "+err.Error()+".")
			}
			break
		}
		found.Screenshots[v] = image
	}
	p.watcher.addTo(&found)
	if image, taken := found.Screenshots[light]; taken && len(found.Problems) > 0 { // The steps stopped right there.
		found.Screenshots[failure] = image
	}
	return found
}

// walk stops at the first step that fails, and names it.
func (o orders) walk(p *page, found *report) (failed string, err error) {
	if len(o.Steps) == 0 || o.Steps[0].Action != open {
		p.watcher.note("first page: " + o.Path)
		if err := p.take(Step{Action: open, Target: o.Path}); err != nil {
			return "The first page (" + o.Path + ")", err
		}
	}
	for i, step := range o.Steps {
		found.Steps++
		if step.isAssertion() {
			found.Assertions++
		}
		p.watcher.note(fmt.Sprintf("step %d: %s", i+1, step.describe()))
		if err := p.take(step); err != nil {
			return fmt.Sprintf("Step %d (%s)", i+1, step.describe()), err
		}
	}
	return "", nil
}

// bounded cuts the page's text well past [maxSentence], so that a secret which
// straddles that limit is still whole when it is redacted.
func bounded(s string) string {
	return strings.Clone(s[:min(len(s), 8*maxSentence)])
}
