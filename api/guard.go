package api

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/gluedex/gluedex/internal/refusal"
)

// admit refuses, on a server that trusts whoever can reach it, what did not
// start on this machine: a page that had a browser call us, under our name or by
// rebinding its own, and a write that a proxy passed on.
func (s *server) admit(c *call) error {
	route, r := c.route, c.r
	if !s.LocalOnly || route.access == probes {
		return nil
	}
	const because = "this server has no authentication, so it"
	if !isLoopback(r.Host) {
		return refusal.Forbidden.Errorf("%s answers only to a loopback address, not to the Host %.100q", because, r.Host)
	}
	if origin := r.Header["Origin"]; origin != nil {
		if u, err := url.Parse(origin[0]); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return refusal.Forbidden.Errorf("%s does not answer pages of the Origin %.100q", because, origin[0])
		}
	}
	if route.access.isWrite() && (r.Header["Forwarded"] != nil || r.Header["X-Forwarded-For"] != nil) {
		return refusal.Forbidden.Errorf("%s takes no write that came through a proxy", because)
	}
	return nil
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}
