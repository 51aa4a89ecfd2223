package egress

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/netutil"
)

// A confined program may not use up our memory or descriptors.
const (
	maxRefusals    = 20
	maxConnections = 512
)

// Proxy serves one sandbox, until the context given to its methods ends.
type Proxy struct {
	rules    Rules
	upstream func(*url.URL) (*url.URL, error)
	report   func(host string)
	lookup   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial     dialFunc

	mu      sync.Mutex
	refused []string
}

// New is a proxy that goes through the person's own, if they have one. It calls
// report once for each host that it refuses, before it answers, and never twice
// at a time.
func New(rules Rules, upstream httpproxy.Config, report func(host string)) *Proxy {
	return &Proxy{
		rules:    rules,
		upstream: upstream.ProxyFunc(),
		report:   report,
		lookup:   net.DefaultResolver.LookupNetIP,
		dial:     new(net.Dialer).DialContext,
	}
}

// Serve answers proxy requests, and closes the listener when it is done.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{
		Handler:     http.HandlerFunc(p.handle),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    silent(),
	}
	context.AfterFunc(ctx, func() { server.Close() })
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // Clients see a proxy that has gone.
}

// Forward joins each connection to one endpoint, and closes the listener when
// it is done. Programs do not ask a proxy for loopback addresses.
func (p *Proxy) Forward(ctx context.Context, listener net.Listener, endpoint string) {
	context.AfterFunc(ctx, func() { listener.Close() })
	for limited := netutil.LimitListener(listener, maxConnections); ; {
		client, err := limited.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			if server, err := p.dial(ctx, "tcp", endpoint); err == nil {
				join(ctx, client, server)
			}
		}()
	}
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	tunnelled := r.Method == http.MethodConnect
	t, ok := targetOf(r.URL)
	if !ok {
		http.Error(w, "nightshift: this is the sandbox's proxy, and the request names no host", http.StatusBadRequest)
		return
	}
	scheme := r.URL.Scheme
	if tunnelled {
		scheme = "https"
	}
	way, err := p.plan(r.Context(), t, scheme)
	switch {
	case err != nil:
		p.fail(w, r, err)
	case tunnelled:
		p.connect(w, r, way)
	default:
		p.relay(w, r, way)
	}
}

func (p *Proxy) connect(w http.ResponseWriter, r *http.Request, way route) {
	server, err := p.open(r.Context(), way)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		join(r.Context(), bufferedConn{client, buffered.Reader}, server)
	}
}

func (p *Proxy) relay(w http.ResponseWriter, r *http.Request, way route) {
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true, Proxy: http.ProxyURL(way.upstream), DialContext: p.dial}
	if way.upstream == nil {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return p.open(ctx, way) }
	}
	(&httputil.ReverseProxy{
		Rewrite:       func(pr *httputil.ProxyRequest) { pr.Out.URL.RawQuery = pr.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: -1,
		ErrorHandler:  p.fail,
		ErrorLog:      silent(),
	}).ServeHTTP(w, r)
}

func (p *Proxy) fail(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if host, refused := errors.AsType[refusal](err); refused {
		status = http.StatusForbidden
		p.note(string(host))
	}
	http.Error(w, "nightshift: "+err.Error(), status)
}

func (p *Proxy) note(host string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.refused) < maxRefusals && !slices.Contains(p.refused, host) {
		p.refused = append(p.refused, host)
		p.report(host)
	}
}

// join copies both ways until the server has finished, and closes it.
func join(ctx context.Context, client, server net.Conn) {
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close(); client.Close() })()
	go func() {
		_, err := io.Copy(server, client)
		if half, ok := server.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			server.Close()
		}
	}()
	_, _ = io.Copy(client, server) // Either side learns of a failure when we close it.
}

// bufferedConn does not lose what was read beyond the end of the headers.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }

// silent keeps a confined program's bad requests off our terminal.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }
