package browser

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"
)

const (
	pollInterval = 50 * time.Millisecond
	// answerTime is how long a page may keep its thread busy, or take to load.
	answerTime = 30 * time.Second
)

//go:embed inspect.js
var inspectSource string

var errFrozen = errors.New("the page does not respond; look for an endless loop or a request that is never answered")

// page is one tab, with cookies and storage of its own.
type page struct {
	browser              *chromium
	session, frame       string
	origin               string
	patience, answerTime time.Duration
	watcher              *watcher
	// alive ends when the page crashes or freezes, so that nothing waits for it again.
	alive context.Context
	die   context.CancelCauseFunc
}

func (b *chromium) newPage(ctx context.Context, origin string, patience time.Duration) (*page, error) {
	p := &page{browser: b, origin: origin, patience: patience, answerTime: answerTime}
	p.alive, p.die = context.WithCancelCause(ctx)
	var made struct{ BrowserContextID, TargetID, SessionID string }
	if err := p.call("Target.createBrowserContext", params{"proxyServer": pageProxy()}, &made); err != nil {
		return nil, err
	}
	if err := p.call("Browser.setDownloadBehavior", params{"behavior": "deny", "browserContextId": made.BrowserContextID}, nil); err != nil {
		return nil, err
	}
	if err := p.call("Target.createTarget", params{"url": "about:blank", "browserContextId": made.BrowserContextID}, &made); err != nil {
		return nil, err
	}
	if err := p.call("Target.attachToTarget", params{"targetId": made.TargetID, "flatten": true}, &made); err != nil {
		return nil, err
	}
	p.session, p.frame = made.SessionID, made.TargetID // A page's main frame has its target's ID.
	p.watcher = newWatcher(p.frame)
	b.listen(p.session, p.handle)
	return p, cmp.Or(
		p.call("Page.enable", nil, nil),
		p.call("Runtime.enable", nil, nil),
		p.call("Log.enable", nil, nil),
		p.call("Network.enable", nil, nil),
		p.call("Inspector.enable", nil, nil),
		p.call("Emulation.setDeviceMetricsOverride", params{"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil),
		p.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil),
		p.prefer(light),
	)
}

func (p *page) handle(event message) {
	switch event.Method {
	case "Inspector.targetCrashed":
		p.die(errors.New("the page crashed"))
	case "Page.javascriptDialogOpening":
		go p.call("Page.handleJavaScriptDialog", params{"accept": true}, nil) //nolint:errcheck // The step that it blocks reports it.
	default:
		p.watcher.handle(event)
	}
}

func (p *page) call(method string, arguments, result any) error {
	defer time.AfterFunc(p.answerTime, func() { p.die(errFrozen) }).Stop()
	return p.browser.call(p.alive, p.session, method, arguments, result)
}

// sighting is what inspect.js answers.
type sighting struct {
	// Unmet says why the step cannot go ahead, and Final that waiting will not help.
	Unmet string
	Final bool
	// X and Y are where to click.
	X, Y float64
	// Typed says that a field has the focus, and awaits its text.
	Typed bool
	// URL and Text describe the page.
	URL, Text string
}

// inspect looks at the page from an isolated world, which shares its document but not its JavaScript.
func (p *page) inspect(step Step) (sighting, error) {
	var world struct{ ExecutionContextID int }
	if err := p.call("Page.createIsolatedWorld", params{"frameId": p.frame, "worldName": "nightshift"}, &world); err != nil {
		return sighting{}, err
	}
	var reply struct {
		Result           struct{ Value sighting }
		ExceptionDetails *exception
	}
	err := p.call("Runtime.callFunctionOn", params{
		"functionDeclaration": inspectSource, "executionContextId": world.ExecutionContextID,
		"arguments": []params{{"value": step}, {"value": p.origin}}, "returnByValue": true, "awaitPromise": true,
	}, &reply)
	if err != nil {
		return sighting{}, err
	}
	if reply.ExceptionDetails != nil {
		return sighting{}, errors.New(reply.ExceptionDetails.String())
	}
	return reply.Result.Value, nil
}

// describe is a sentence on what shows, with a space before it, or "" if that cannot be had.
func (p *page) describe() string {
	seen, err := p.inspect(Step{Action: "describe"})
	switch {
	case err != nil:
		return ""
	case seen.Text == "":
		return fmt.Sprintf(" The page, %s, shows no text.", bounded(seen.URL))
	}
	return fmt.Sprintf(" The page, %s, shows: %s", bounded(seen.URL), bounded(seen.Text))
}

func (p *page) prefer(scheme view) error {
	return p.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

func (p *page) screenshot(v view) ([]byte, error) {
	if v == dark {
		if err := p.prefer(dark); err != nil {
			return nil, err
		}
	}
	_, _ = p.inspect(Step{Action: "rest"}) // At worst the picture catches a transition.
	var shot struct{ Data []byte }
	err := p.call("Page.captureScreenshot", params{"format": "png"}, &shot)
	return shot.Data, err
}
