package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"time"
)

const launchTime = time.Minute

// chromium is a running browser with a profile of its own.
type chromium struct {
	*connection
	cmd     *exec.Cmd
	socket  *os.File
	profile string
	output  tail
}

// launch returns once the browser answers.
func launch(ctx context.Context, binary, searchPath string) (*chromium, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	b := &chromium{connection: connect(ours), socket: ours}
	err = b.start(binary, searchPath, theirs)
	theirs.Close()
	if err == nil {
		starting, cancel := context.WithTimeoutCause(ctx, launchTime, errors.New("it did not answer within a minute"))
		defer cancel()
		err = b.call(starting, "", "Browser.getVersion", nil, nil)
	}
	if err == nil {
		return b, nil
	}
	b.close()
	if errors.Is(err, errGone) {
		err = fmt.Errorf("it ended with %v", b.cmd.ProcessState)
	}
	if said := b.output.String(); said != "" {
		err = fmt.Errorf("%w, and said: %s", err, said)
	}
	return nil, err
}

func (b *chromium) start(binary, searchPath string, socket *os.File) (err error) {
	if b.profile, err = os.MkdirTemp("", "browser"); err != nil {
		return err
	}
	cmd := exec.Command(binary, switches(b.profile)...) //nolint:noctx // close ends it, with its children.
	// A launcher script must find none of the project's programs or settings.
	cmd.Env = []string{"PATH=" + cmp.Or(searchPath, "/usr/bin:/bin"), "HOME=" + b.profile, "TMPDIR=" + b.profile, "LANG=C.UTF-8"}
	if zone := os.Getenv("TZ"); zone != "" { // A page that the server has rendered must agree with it on the time.
		cmd.Env = append(cmd.Env, "TZ="+zone)
	}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &b.output, &b.output, time.Second
	cmd.ExtraFiles = []*os.File{socket, socket} // It reads descriptor 3 and writes 4.
	ownGroup(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	b.cmd = cmd
	return nil
}

func switches(profile string) []string {
	list := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window", "--no-first-run",
		"--disable-gpu", "--disable-dev-shm-usage", "--disable-extensions", "--disable-breakpad", "--mute-audio", "--hide-scrollbars",
		"--password-store=basic", "--use-mock-keychain", "--disable-quic",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-features=AutofillServerCommunication", // It describes each form to Google, by the page's own proxy.
		// Chromium calls its makers in spite of those. So its own requests get a proxy
		// that is nowhere, and the page gets the real one.
		"--proxy-server=nowhere.invalid", "--host-resolver-rules=MAP nowhere.invalid ~NOTFOUND",
	}
	if os.Geteuid() == 0 {
		return append(list, "--no-sandbox") // Chromium has no sandbox of its own for root, and will not start without this.
	}
	return list
}

// pageProxy is the sandbox's proxy, or the person's if the sandbox is off.
// Chromium never sends loopback addresses to it.
func pageProxy() string {
	proxy, err := url.Parse(cmp.Or(os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy"), os.Getenv("HTTP_PROXY"), os.Getenv("http_proxy")))
	if err != nil || proxy.Host == "" {
		return "direct://"
	}
	return proxy.Scheme + "://" + proxy.Host
}

// close kills the browser, which has nothing worth saving.
func (b *chromium) close() {
	if b.cmd != nil {
		killGroup(b.cmd)
		_ = b.cmd.Wait() // Its status is in ProcessState.
	}
	b.socket.Close()
	_ = os.RemoveAll(b.profile) // In a sandbox it goes with the private /tmp anyway.
}
