package api

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/gluedex/gluedex/internal/limits"
	"github.com/gluedex/gluedex/internal/metrics"
	"github.com/gluedex/gluedex/internal/node"
	"github.com/gluedex/gluedex/internal/refusal"
)

// A read is slow if its reply has not begun after slowRead. A caller's slow reads may
// fill slowMilliseconds of each second, and it can save up for slowBurst.
const (
	slowRead         = time.Second
	slowMilliseconds = 250
	slowBurst        = 2 * time.Minute
)

// lingerTime is how long net/http may wait for the rest of a refused body before it sends the refusal.
const lingerTime = time.Second

// longReplies bounds the replies of over 64 KiB that are being sent, since each keeps its results and its view alive.
var longReplies = limits.Room{Slots: 512, Share: 256}

// limiter holds what callers have used of their limits.
type limiter struct {
	lanes
	config  limits.Config
	node    *node.Node
	metrics *metrics.Registry
	slow    *limits.Rate
	long    *limits.Gate
	streams watchLimits
}

func newLimiter(config Config) *limiter {
	l := &limiter{
		config: config.Limits.WithDefaults(), node: config.Node, metrics: config.Metrics,
		slow: limits.NewRate(slowMilliseconds, slowBurst), long: limits.NewGate(longReplies), streams: newWatchLimits(),
	}
	l.lanes = newLanes(l.config)
	for _, lane := range l.all() {
		l.metrics.AddLane(lane.name, lane.gate)
	}
	return l
}

// withinLimits runs the route's handler, if the caller is within its limits and the node has room.
func (s *server) withinLimits(c *call) error {
	l, peer := s.limiter, limits.PeerOf(c.r.Context())
	if peer.Excess != nil {
		c.w.Header().Set("Connection", "close")
	}
	lane := l.of(c.route)
	if lane == nil {
		return c.route.handle(s, c)
	}
	key := peer.Key
	if c.caller.Name != "" {
		key = limits.NameKey(c.caller.Name)
	}
	err := l.allow(c, lane, peer, key)
	if err == nil && lane == &l.read {
		err = s.awaitFreshness(c)
	}
	if err == nil {
		err = s.pass(c, lane, key)
	}
	return err
}

// linger keeps a body that stalls from holding back its refusal.
func linger(c *call) {
	if c.r.ContentLength != 0 {
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(lingerTime)) // without it, the old deadline holds
	}
}

// allow checks what can be known before a request has a slot.
func (l *limiter) allow(c *call, lane *lane, peer *limits.Peer, key limits.Key) error {
	if lane.rate == nil {
		return nil
	}
	if peer.Excess != nil {
		return l.crowded(metrics.Connections, peer.Excess, "open connections")
	}
	if wait := peer.Penalty(c.started); wait > 0 && c.caller.Name == "" {
		return l.tooMany(c, metrics.Failures, wait, "this address has failed to authenticate too often")
	}
	if wait := lane.rate.Take(key, c.started); wait > 0 {
		return l.tooMany(c, metrics.Rate, wait, "this caller makes requests faster than the limit allows")
	}
	if wait := l.slow.Debt(key, c.started); wait > 0 && lane == &l.read {
		return l.tooMany(c, metrics.SlowReads, wait, "this caller has made too many queries that took over "+slowRead.String())
	}
	return l.checkResultSize(c, nil)
}

// awaitFreshness waits for a quorum or a revision before a read has a slot, so
// that on a node without a leader such reads do not keep out those that need none.
func (s *server) awaitFreshness(c *call) error {
	want := c.freshness()
	if c.err != nil {
		return c.err
	}
	view, err := s.Node.Read(c.r.Context(), want)
	if err == nil && want.Strong { // any later view is as strong, and needs no second quorum
		c.params.set("consistency", "local")
		c.params.set("min_revision", strconv.FormatUint(view.Revision, 10))
	}
	return err
}

func (l *limiter) tooMany(c *call, limit metrics.Limit, wait time.Duration, why string) error {
	l.metrics.Shed(limit)
	seconds := int(math.Ceil(wait.Seconds()))
	c.w.Header().Set("Retry-After", strconv.Itoa(seconds))
	return refusal.TooMany.Errorf("%s; try again in %d s", why, seconds)
}

// crowded turns a gate's error into a 429 if the caller itself is the crowd, and else into a 503.
func (l *limiter) crowded(limit metrics.Limit, err error, what string) error {
	l.metrics.Shed(limit)
	if errors.Is(err, limits.ErrShare) {
		return refusal.TooMany.Errorf("this caller has too many %s; try again with fewer", what)
	}
	return refusal.Unavailable.Errorf("this node has too many %s; try again, or ask another node", what)
}

func (l *limiter) busy(lane *lane, err error) error {
	return l.crowded(metrics.Queue, err, lane.name+" requests in progress")
}

// maxFailureDelay bounds the wait of a refusal for an address that keeps failing to authenticate.
const maxFailureDelay = 2 * time.Second

// countFailure charges a failure to authenticate to its address. Past the limit
// it holds the refusal back, which net/http sends only when the handler returns.
// Good credentials from that address are still served, so a stranger cannot lock its neighbours out.
func countFailure(c *call) {
	if wait := limits.PeerOf(c.r.Context()).Failed(time.Now()); wait > 0 {
		select {
		case <-time.After(min(wait, maxFailureDelay)):
		case <-c.r.Context().Done():
		}
	}
}
