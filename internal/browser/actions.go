package browser

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

const (
	// After an action, the page has settled once it has asked the server for
	// nothing for quietTime. One that never stops is given settleTime.
	quietTime  = 200 * time.Millisecond
	settleTime = 3 * time.Second
)

// take does one step, and lets the page react to it.
func (p *page) take(step Step) error {
	if step.isAssertion() {
		_, err := p.await(step, p.patience)
		return err
	}
	p.watcher.forgetRequests()
	if err := p.act(step); err != nil {
		return err
	}
	p.settle()
	return p.watcher.pageError()
}

func (p *page) act(step Step) error {
	if step.Action == open {
		return p.open(step)
	}
	seen, err := p.await(step, p.patience)
	switch {
	case err != nil:
		return err
	case step.Action == click:
		return p.click(seen.X, seen.Y)
	case step.Action == press:
		return p.press(step.Value)
	case !seen.Typed: // A list or a picker, which inspect.js has set.
		return nil
	case step.Value == "":
		return p.press("Delete")
	}
	return p.call("Input.insertText", params{"text": step.Value}, nil)
}

func (p *page) open(step Step) error {
	var navigation struct{ ErrorText string }
	if err := p.call("Page.navigate", params{"url": p.origin + step.Target}, &navigation); err != nil {
		return err
	}
	// Chromium words an error status with an empty body as its own failure.
	if navigation.ErrorText != "" && navigation.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
		return fmt.Errorf("the page did not load (%s)", navigation.ErrorText)
	}
	_, err := p.await(step, p.answerTime)
	return err
}

func (p *page) click(x, y float64) error {
	mouse := func(event, button string) error {
		return p.call("Input.dispatchMouseEvent", params{"type": event, "x": x, "y": y, "button": button, "clickCount": 1}, nil)
	}
	return cmp.Or(mouse("mouseMoved", "none"), mouse("mousePressed", "left"), mouse("mouseReleased", "left"))
}

func (p *page) press(name string) error {
	down, _ := parseKey(name)
	up := down
	down.Type, up.Type, up.Text = "keyDown", "keyUp", ""
	return cmp.Or(p.call("Input.dispatchKeyEvent", down, nil), p.call("Input.dispatchKeyEvent", up, nil))
}

// await inspects the page until it is as the step needs it. An error of the
// protocol is tried again too, since every navigation causes some.
func (p *page) await(step Step, patience time.Duration) (sighting, error) {
	for deadline := time.Now().Add(patience); ; {
		isLast := time.Now().After(deadline)
		seen, err := p.inspect(step)
		if err == nil && seen.Unmet != "" {
			err = errors.New(bounded(seen.Unmet))
		}
		if err == nil || seen.Final || isLast || errors.Is(err, errGone) || !p.pause() {
			return seen, err
		}
	}
}

// settle gives scripts the time to attach their handlers, and to fail.
func (p *page) settle() {
	for start := time.Now(); p.pause(); {
		if waited := time.Since(start); waited > settleTime || waited > quietTime && p.watcher.isQuiet(quietTime) {
			return
		}
	}
}

// pause reports whether the page is still worth waiting for.
func (p *page) pause() bool {
	select {
	case <-p.alive.Done():
		return false
	case <-time.After(pollInterval):
		return true
	}
}
