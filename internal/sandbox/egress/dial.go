package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/proxy"
)

const (
	dialTimeout = 30 * time.Second
	// headStart is how long one address has before the next is tried as well.
	headStart = 300 * time.Millisecond
	// courtesyLookup bounds a look-up that the person's proxy will repeat. Behind
	// one, outside names often do not resolve at all.
	courtesyLookup = time.Second
)

// refusal is the entry of sandbox_domains that would have allowed a request.
type refusal string

func (r refusal) Error() string { return Advice([]string{string(r)}) }

// route is a checked way to a target: the person's proxy, or else addresses.
type route struct {
	target    target
	upstream  *url.URL
	addresses []netip.Addr
}

// plan applies the rules to a target.
func (p *Proxy) plan(ctx context.Context, t target, scheme string) (route, error) {
	trusted := p.rules.isEndpoint(t)
	if !trusted && !p.rules.hasDomain(t) {
		if t.onWebPort() {
			return route{}, refusal(t.host)
		}
		return route{}, refusal(t.String())
	}
	upstream, err := p.upstream(&url.URL{Scheme: scheme, Host: t.String()})
	if err != nil {
		return route{}, errors.New("the proxy in HTTP_PROXY or HTTPS_PROXY cannot be used") // err may hold its password
	}
	if upstream != nil {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, courtesyLookup)
		defer cancel()
	}
	addresses, err := p.lookup(ctx, "ip", t.host)
	if err != nil && upstream == nil {
		return route{}, err
	}
	if !trusted && slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !isPublic(a) }) {
		return route{}, fmt.Errorf("%s has a private address, so %w", t.host, refusal(t.String()))
	}
	return route{t, upstream, addresses}, nil
}

// open connects to the route's target.
func (p *Proxy) open(ctx context.Context, r route) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	switch {
	case r.upstream == nil:
		return p.race(ctx, r)
	case r.upstream.Scheme == "http" || r.upstream.Scheme == "https":
		return p.tunnel(ctx, r)
	}
	socks, err := proxy.FromURL(r.upstream, p.dial)
	if err != nil {
		return nil, err
	}
	return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", r.target.String())
}

// race takes the first address that answers, so that broken IPv6 costs a moment.
func (p *Proxy) race(ctx context.Context, r route) (net.Conn, error) {
	winner, failures := make(chan net.Conn), make(chan error, len(r.addresses))
	attempt := func(address netip.Addr) {
		conn, err := p.dial(ctx, "tcp", net.JoinHostPort(address.Unmap().String(), r.target.port))
		if err != nil {
			failures <- err
			return
		}
		select {
		case winner <- conn:
		case <-ctx.Done():
			conn.Close()
			failures <- ctx.Err()
		}
	}
	err := fmt.Errorf("%s has no address", r.target.host)
	for started, failed := 0, 0; failed < len(r.addresses); {
		if started < len(r.addresses) {
			go attempt(r.addresses[started])
			started++
		}
		select {
		case conn := <-winner:
			return conn, nil
		case err = <-failures:
			failed++
		case <-time.After(headStart):
		}
	}
	return nil, err
}

// tunnel asks the person's HTTP proxy for a connection.
func (p *Proxy) tunnel(ctx context.Context, r route) (net.Conn, error) {
	address, _ := targetOf(r.upstream)
	conn, err := p.dial(ctx, "tcp", address.String())
	if err != nil {
		return nil, err
	}
	if r.upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: address.host})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.target.String()}, Host: r.target.String(), Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	reader := bufio.NewReader(conn)
	writeErr := request.Write(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // its body is the tunnel
	if err = cmp.Or(writeErr, err); err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("your own proxy answered %s", response.Status)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return bufferedConn{conn, reader}, nil
}

// dialFunc has the methods that a SOCKS client wants.
type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func (d dialFunc) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

func (d dialFunc) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}
