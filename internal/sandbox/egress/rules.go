// Package egress is the only way out of a sandbox's network: an HTTP proxy that
// lets through what its [Rules] allow.
//
// A name is resolved once, and the proxy connects to the very addresses that it
// checked. It does not look inside a tunnel.
package egress

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Rules say where a proxy may connect.
type Rules struct {
	// Domains are "host" or "*.host", on ports 80 and 443 of public addresses.
	Domains []string
	// Endpoints are "host:port", on any address.
	Endpoints []string
}

// Allow adds "host" or "*.host" to the domains, and "host:port" or a URL to the
// endpoints.
func (r *Rules) Allow(entry string) error {
	name := canonical(strings.TrimSpace(entry))
	if _, err := netip.ParseAddr(name); err == nil { // whoever writes an address means it
		r.Endpoints = append(r.Endpoints, net.JoinHostPort(name, "80"), net.JoinHostPort(name, "443"))
		return nil
	}
	if isName(strings.TrimPrefix(name, "*.")) {
		r.Domains = append(r.Domains, name)
		return nil
	}
	if !strings.Contains(name, "://") {
		name = "//" + name
	}
	if address, err := url.Parse(name); err == nil {
		if target, ok := targetOf(address); ok {
			r.Endpoints = append(r.Endpoints, target.String())
			return nil
		}
	}
	if _, afterLogin, ok := strings.Cut(entry, "@"); ok {
		entry = afterLogin
	}
	return fmt.Errorf("%q is not a host: write example.org, *.example.org or example.org:8443", entry)
}

// Loopback lists the endpoints that are on this machine.
func (r *Rules) Loopback() []string {
	local := slices.DeleteFunc(slices.Clone(r.Endpoints), func(endpoint string) bool {
		host, _, _ := net.SplitHostPort(endpoint)
		address, _ := netip.ParseAddr(host)
		return host != "localhost" && !address.IsLoopback()
	})
	slices.Sort(local)
	return slices.Compact(local)
}

func (r *Rules) isEndpoint(t target) bool { return slices.Contains(r.Endpoints, t.String()) }

func (r *Rules) hasDomain(t target) bool {
	return t.onWebPort() && slices.ContainsFunc(r.Domains, func(domain string) bool {
		suffix, wild := strings.CutPrefix(domain, "*")
		return t.host == domain || wild && strings.HasSuffix(t.host, suffix)
	})
}

// target is a host and port in canonical form. Its text is safe to show.
type target struct{ host, port string }

func targetOf(address *url.URL) (target, bool) {
	schemePort := map[string]string{"http": "80", "ws": "80", "https": "443", "wss": "443"}[address.Scheme]
	port, err := strconv.ParseUint(cmp.Or(address.Port(), schemePort), 10, 16)
	host := canonical(address.Hostname())
	ip, _ := netip.ParseAddr(host)
	return target{host, strconv.FormatUint(port, 10)}, err == nil && port != 0 && (isName(host) || ip.IsValid() && ip.Zone() == "")
}

func (t target) String() string { return net.JoinHostPort(t.host, t.port) }

func (t target) onWebPort() bool { return t.port == "80" || t.port == "443" }

func canonical(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func isName(host string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	return len(host) <= 253 && strings.Trim(host, letters) == "" && !slices.Contains(strings.Split(host, "."), "")
}

// isPublic is false for an address on this machine or on a network around it.
func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // NAT64 leads to the IPv4 address in it
		address, _ = netip.AddrFromSlice(address.AsSlice()[12:])
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!netip.MustParsePrefix("0.0.0.0/8").Contains(address) &&
		!netip.MustParsePrefix("100.64.0.0/10").Contains(address) // carriers' networks, and mesh VPNs
}

// Advice says what was refused, and names the setting that would allow it. It
// is empty if nothing was.
func Advice(refused []string) string {
	if len(refused) == 0 {
		return ""
	}
	return "the sandbox refused to connect to " + strings.Join(refused, ", ") +
		"; if that is wanted, add it as written here to the `sandbox_domains` setting"
}
