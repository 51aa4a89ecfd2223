package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/http/httpproxy"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world is a proxy in which names resolve from a table, and every address but
// unreachable leads to the test's one server.
type world struct {
	address          string
	mu               sync.Mutex
	dialled, refused []string
}

const (
	public      = "192.0.2.1"
	unreachable = "2001:db8::dead"
)

func newWorld(t *testing.T, allowed []string, upstream httpproxy.Config, names map[string][]string, handler http.HandlerFunc) *world {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	var rules Rules
	for _, entry := range allowed {
		must(0, rules.Allow(entry))
	}
	w := &world{}
	record := func(list *[]string, item string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		*list = append(*list, item)
	}
	p := New(rules, upstream, func(host string) { record(&w.refused, host) })
	p.lookup = func(_ context.Context, _, host string) (addresses []netip.Addr, err error) {
		if names[host] == nil {
			return nil, errors.New("no such host")
		}
		for _, address := range names[host] {
			addresses = append(addresses, netip.MustParseAddr(address))
		}
		return addresses, nil
	}
	p.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if strings.Contains(address, unreachable) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		record(&w.dialled, address)
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	go p.Serve(t.Context(), listener)
	w.address = listener.Addr().String()
	return w
}

func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, "served ", r.Host, " ", r.RequestURI, r.Header.Get("Proxy-Authorization"))
}

// ask sends a request for a URL, or through a tunnel to a host and port, without
// waiting for the tunnel first. It returns the last answer and what was noted.
func (w *world) ask(t *testing.T, target string) (answer string, dialled, refused []string) {
	t.Helper()
	conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", w.address))
	defer conn.Close()
	reader := bufio.NewReader(conn)
	var response *http.Response
	if strings.Contains(target, "/") {
		fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: decoy.test\r\n\r\n", target)
	} else {
		fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: decoy.test\r\n\r\nGET /tunnel HTTP/1.1\r\nHost: inner\r\n\r\n", target)
		response = must(http.ReadResponse(reader, &http.Request{Method: http.MethodConnect})) //nolint:bodyclose // conn is closed
	}
	if response == nil || response.StatusCode == http.StatusOK {
		response = must(http.ReadResponse(reader, nil)) //nolint:bodyclose // conn is closed
	}
	answer = fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
	w.mu.Lock()
	defer w.mu.Unlock()
	dialled, refused, w.dialled, w.refused = w.dialled, w.refused, nil, nil
	return answer, dialled, refused
}

func TestRules(t *testing.T) {
	allowed := []string{"Example.test", "*.wild.test", "https://gateway.test:8443/v1", "intranet.test:443"}
	names := map[string][]string{
		"example.test": {public}, "a.b.wild.test": {public}, "dual.wild.test": {unreachable, public},
		"gateway.test": {"10.0.0.5"}, "intranet.test": {"10.0.0.6"},
	}
	w := newWorld(t, allowed, httpproxy.Config{}, names, echo)
	for _, test := range []struct{ target, answer, dialled, refused string }{
		{"example.test:443", "200 served inner /tunnel", public + ":443", ""},
		{"EXAMPLE.test.:0443", "200 served inner /tunnel", public + ":443", ""},
		{"http://example.test/a%2Fb?x=1;y", "200 served example.test /a%2Fb?x=1;y", public + ":80", ""},
		{"a.b.wild.test:443", "200 served", public + ":443", ""},
		{"dual.wild.test:443", "200 served", public + ":443", ""},
		{"gateway.test:8443", "200 served", "10.0.0.5:8443", ""},
		{"intranet.test:443", "200 served", "10.0.0.6:443", ""},
		{"gone.wild.test:443", "502 nightshift: no such host", "", ""},
		{"/no-host", "400 ", "", ""},
		{"example.test:22", "403 ", "", "example.test:22"},
		{"gateway.test:443", "403 ", "", "gateway.test"},
		{"wild.test:443", "403 ", "", "wild.test"},
		{"notwild.test:443", "403 ", "", "notwild.test"},
		{"sub.example.test:443", "403 ", "", "sub.example.test"},
		{"http://example.test@other.test/", "403 ", "", "other.test"},
		{public + ":443", "403 ", "", public},
	} {
		answer, dialled, refused := w.ask(t, test.target)
		if !strings.HasPrefix(answer, test.answer) || strings.Join(dialled, " ") != test.dialled || strings.Join(refused, " ") != test.refused ||
			!strings.Contains(answer, Advice(refused)) {
			t.Errorf("%s: answer %q, dialled %v, refused %v", test.target, answer, dialled, refused)
		}
	}
}

func TestAllowedNameWithAPrivateAddressIsRefused(t *testing.T) {
	for _, address := range []string{
		"127.0.0.1", "::1", "0.0.0.0", "0.1.2.3", "::", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1",
		"fe80::1", "fd00::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "224.0.0.1",
	} {
		for _, upstream := range []httpproxy.Config{{}, {HTTPSProxy: "proxy.test:3128"}} {
			w := newWorld(t, []string{"example.test"}, upstream, map[string][]string{"example.test": {public, address}}, echo)
			answer, dialled, refused := w.ask(t, "example.test:443")
			if !strings.HasPrefix(answer, "403 ") || !strings.Contains(answer, "private address") || dialled != nil || !slices.Equal(refused, []string{"example.test:443"}) {
				t.Errorf("%s: answer %q, dialled %v, refused %v", address, answer, dialled, refused)
			}
		}
	}
}

func TestPersonsOwnProxy(t *testing.T) {
	theirs := func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			echo(w, r)
		} else if r.Host == "banned.test:443" {
			w.WriteHeader(http.StatusForbidden)
		} else if conn, stream, err := http.NewResponseController(w).Hijack(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			must(http.ReadRequest(stream.Reader))
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\ntunnelled ", r.Host, " ", r.Header.Get("Proxy-Authorization"))
		}
	}
	upstream := httpproxy.Config{HTTPProxy: "http://me:pw@proxy.test:3128", HTTPSProxy: "http://me:pw@proxy.test:3128", NoProxy: "direct.test"}
	w := newWorld(t, []string{"*.test"}, upstream, map[string][]string{"direct.test": {public}}, theirs)
	for _, test := range []struct{ target, answer, dialled string }{
		{"example.test:443", "200 tunnelled example.test:443 Basic bWU6cHc=", "proxy.test:3128"},
		{"http://example.test/", "200 served example.test http://example.test/Basic bWU6cHc=", "proxy.test:3128"},
		{"banned.test:443", "502 nightshift: your own proxy answered 403 Forbidden\n", "proxy.test:3128"},
		{"direct.test:443", "200 served inner /tunnel", public + ":443"},
		{"other.example:443", "403 nightshift: " + Advice([]string{"other.example"}) + "\n", ""},
	} {
		if answer, dialled, _ := w.ask(t, test.target); answer != test.answer || strings.Join(dialled, " ") != test.dialled {
			t.Errorf("%s: answer %q, dialled %v", test.target, answer, dialled)
		}
	}
}

func TestRefusalsAreBounded(t *testing.T) {
	w := newWorld(t, nil, httpproxy.Config{}, nil, echo)
	var all []string
	for i := range 4 * maxRefusals {
		_, _, refused := w.ask(t, fmt.Sprintf("host%d.test:443", i/2))
		all = append(all, refused...)
	}
	if len(slices.Compact(all)) != maxRefusals {
		t.Errorf("reported %v", all)
	}
}

func TestBadEntries(t *testing.T) {
	for _, entry := range []string{"", "*", "*.", "a b", "a.*.test", "a..test", "a.test:0", "a.test:99999", "a.test/path", "ftp://a.test", "http://me:pw@a b"} {
		if err := new(Rules).Allow(entry); err == nil || strings.Contains(err.Error(), "pw") {
			t.Errorf("%q: %v", entry, err)
		}
	}
}

// What a refusal tells the person to add must be what lifts it.
func FuzzRefusalIsItsOwnCure(f *testing.F) {
	for _, seed := range []string{"a.test:443", "A.test.:80", "a.test:8080", "[::1]:443", "[fe80::1%25eth0]:80", "10.0.0.1:443", "a\x1b.test:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, authority string) {
		request, err := http.ReadRequest(bufio.NewReader(strings.NewReader("CONNECT " + authority + " HTTP/1.1\r\n\r\n")))
		if err != nil {
			return
		}
		asked, ok := targetOf(request.URL)
		if !ok {
			return
		}
		var rules Rules
		_, err = New(rules, httpproxy.Config{}, nil).plan(t.Context(), asked, "https")
		entry, _ := errors.AsType[refusal](err)
		if err := rules.Allow(string(entry)); err != nil || !rules.hasDomain(asked) && !rules.isEndpoint(asked) {
			t.Errorf("%q does not allow %v: %v", entry, asked, err)
		}
	})
}
