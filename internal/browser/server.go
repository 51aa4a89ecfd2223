package browser

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"nightshift/internal/text"
)

// server is the project's dev server.
type server struct {
	// origin says localhost, since servers differ in which loopback address they take.
	origin string
	cmd    *exec.Cmd
	output tail
	exited chan struct{}
}

func startServer(script string) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s := &server{origin: "http://localhost:" + port, exited: make(chan struct{})}
	s.cmd = exec.Command("/bin/sh", "-c", script) //nolint:noctx // The sandbox ends it, with all that it started.
	s.cmd.Env = append(os.Environ(), "PORT="+port, "BROWSER=none", "NO_COLOR=1", "PYTHONUNBUFFERED=1")
	s.cmd.Stdout, s.cmd.Stderr = &s.output, &s.output
	ownGroup(s.cmd)
	// Some servers, such as those of react-scripts and Tailwind, exit when their input ends.
	if _, err := s.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.cmd.Wait() // It also waits for a server that the script left in the background.
		close(s.exited)
	}()
	return s, nil
}

func freePort() (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// await returns once the server has answered for path, with any status. Many
// servers listen at once, and compile a page while its first request waits.
func (s *server) await(ctx context.Context, path string, wait time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.origin+path, nil)
	if err != nil {
		return err
	}
	direct := &http.Transport{DisableKeepAlives: true}
	for {
		if response, err := direct.RoundTrip(request); err == nil {
			response.Body.Close()
			return nil
		}
		select {
		case <-s.exited:
			return fmt.Errorf("ended with %v before it answered", s.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("did not answer at %s within %s; it must listen on $PORT, and wait_s under [browser] gives it longer", s.origin, text.Duration(wait))
		case <-time.After(pollInterval):
		}
	}
}

func (s *server) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

const maxTail = 256 << 10

// tail keeps the end of a process's output.
type tail struct {
	mu   sync.Mutex
	data []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data...)
	if extra := len(t.data) - maxTail; extra > 0 {
		t.data, t.cut = t.data[extra:], true
	}
	return len(data), nil
}

// String leaves out a line that was cut, since half a secret is not recognised.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.cut {
		return string(t.data)
	}
	_, whole, _ := bytes.Cut(t.data, []byte("\n"))
	return "[earlier output is left out]\n" + string(whole)
}
