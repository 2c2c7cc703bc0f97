package api

import (
	"net/netip"
	"net/url"
	"strings"

	"github.com/gluedex/gluedex/internal/refusal"
)

// admit finds out who is calling, and refuses a caller whom the route is not for.
func (s *server) admit(c *call) (err error) {
	if s.Auth == nil || c.route.access == probes {
		return s.admitLocal(c)
	}
	if c.caller, err = s.Auth.Identify(c.r); err != nil {
		return err
	}
	if c.caller.Name == "" && (c.route.access != reads || s.Auth.PrivateReads()) {
		return refusal.Unidentified.Errorf("this request needs credentials")
	}
	return nil
}

// admitLocal refuses, on a server that trusts whoever can reach it, what did not
// start on this machine: a page that had a browser call us, under our name or by
// rebinding its own, and a write that a proxy passed on.
func (s *server) admitLocal(c *call) error {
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
