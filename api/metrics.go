package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/gluedex/gluedex/internal/limits"
	"github.com/gluedex/gluedex/internal/metrics"
	"github.com/gluedex/gluedex/internal/refusal"
)

// The metrics are sums that name no site, source or caller, so they are as open as a probe.
var metricRoutes = []route{
	{"GET", "/metrics", probes, nil, (*server).serveMetrics},
}

func (s *server) serveMetrics(c *call) error {
	if s.Metrics == nil {
		return refusal.NotFound.Errorf("this server gathers no metrics")
	}
	s.Metrics.SetPort(limits.PeerOf(c.r.Context()).Port)
	// A scraper that stops reading must not keep its slot.
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(10 * time.Second))
	s.Metrics.ServeHTTP(c.w, c.r)
	return nil
}

// meters count the requests.
type meters struct {
	byRoute map[*route]*metrics.Route
}

func newMeters(config Config) *meters {
	m := &meters{map[*route]*metrics.Route{&noRoute: config.Metrics.Route("", noRoute.path)}}
	for i, r := range routes {
		m.byRoute[&routes[i]] = config.Metrics.Route(r.method, r.path)
	}
	return m
}

func (m *meters) record(c *call) {
	m.byRoute[c.route].Record(cmp.Or(c.status, http.StatusOK), time.Since(c.started))
	if c.status == http.StatusUnauthorized {
		countFailure(c)
	}
}
