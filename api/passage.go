package api

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/gluedex/gluedex/internal/limits"
	"github.com/gluedex/gluedex/internal/metrics"
	"github.com/gluedex/gluedex/internal/refusal"
)

const (
	// freeBodyBytes of a body come from no pool. The limit on connections bounds their sum.
	freeBodyBytes = 16 << 10
	// minBodyPace, in bytes a second, keeps a body from counting as stalled.
	minBodyPace = 1 << 10
	// longDigits in a Content-Length make a reply long.
	longDigits = 6
	// pieceBytes is the least of a long reply that is sent in one turn. gzip writes a few hundred bytes at a time.
	pieceBytes = 8 << 10
	// gzipRatio is about how many bytes of entries one byte of gzip stands for.
	gzipRatio = 20
)

// passage is a request on its way through a lane. It stands between the handler
// and the network, in both directions, so that the request has a slot only while
// it works, and a slow client holds nothing that others need.
type passage struct {
	http.ResponseWriter
	*limiter
	call *call
	lane *lane
	key  limits.Key
	turn limits.Turn
	// working is when the request last got its slot, until its reply begins.
	working time.Time

	claim     limits.Claim  // on the lane's pool
	stalled   time.Duration // how far the body is behind minBodyPace
	stopwatch *stopwatch    // or nil

	begun, isLong bool
	piece         []byte // of a long reply, not yet sent
	// refused, if set, replaces the handler's reply or cuts it off.
	refused error
}

var passages = sync.Pool{New: func() any { return new(passage) }}

// pass runs the handler in a slot of its lane.
func (s *server) pass(c *call, lane *lane, key limits.Key) error {
	l := s.limiter
	var turn limits.Turn
	if err := turn.Begin(c.r.Context(), lane.gate, key); err != nil {
		return l.busy(lane, err)
	}
	if lane.silence == 0 { // it has no body, and keeps its slot to the end
		defer turn.End()
		if lane == &l.watch {
			l.streams.apply(c, key)
		}
		return c.route.handle(s, c)
	}
	p := passages.Get().(*passage)
	*p = passage{ResponseWriter: c.w, limiter: l, call: c, lane: lane, key: key, turn: turn, working: time.Now()}
	defer p.end()
	if c.w = p; c.text("filter") != "" {
		p.stopwatch = startStopwatch(c)
	}
	err := c.route.handle(s, c)
	if len(p.piece) > 0 {
		_, _ = p.send(p.piece) // there is nobody to tell if it fails
	}
	switch {
	case p.refused == nil:
		return err
	case p.begun: // with its end missing, the client cannot take the reply for whole
		_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Unix(1, 0))
		return nil
	}
	for _, name := range []string{"Content-Encoding", "Content-Length", "ETag"} {
		p.Header().Del(name)
	}
	return p.refused
}

func (p *passage) end() {
	p.chargeIfSlow()
	p.turn.End()
	p.stopwatch.end()
	if p.isLong {
		p.long.Leave(p.key)
	}
	p.lane.bodies.Release(p.claim)
	p.call.w = p.ResponseWriter
	*p = passage{}
	passages.Put(p)
}

func (p *passage) chargeIfSlow() {
	if p.lane == &p.read && !p.working.IsZero() {
		if took := time.Since(p.working); took > slowRead {
			p.slow.Charge(p.key, time.Now(), int(min(took, queryTime).Milliseconds())) // any more went on filling caches, for all
		}
	}
	p.working = time.Time{}
}

// Read reads the body as it was sent. It must not be called again after an error.
func (p *passage) Read(into []byte) (int, error) {
	r := p.call.r
	if r.ContentLength == 0 {
		return r.Body.Read(into)
	}
	p.turn.Pause()
	start := time.Now()
	patience := min(p.lane.silence-p.stalled, transferTime-start.Sub(p.call.started))
	_ = http.NewResponseController(p.ResponseWriter).SetReadDeadline(start.Add(patience)) // net/http lifts it at the body's end
	n, err := r.Body.Read(into)
	p.stalled, p.working = max(0, p.stalled+time.Since(start)-time.Duration(n)*time.Second/minBodyPace), time.Time{}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return 0, refusal.Unusable.Errorf("the body came too slowly: it may stall for %v, and take %v in all", p.lane.silence, transferTime)
	}
	if err := p.turn.Resume(r.Context()); err != nil {
		return 0, p.busy(p.lane, err)
	}
	p.working = time.Now()
	return n, err
}

// hold accounts for a body that has grown to this size, until the request ends.
func (p *passage) hold(size int64) error {
	if p.lane.bodies == nil || p.lane.bodies.Grow(&p.claim, size-freeBodyBytes) {
		return nil
	}
	p.Header().Set("Retry-After", "10")
	return p.crowded(metrics.Bodies, limits.ErrFull, "large bodies in memory")
}

// WriteHeader is the last moment at which a request can be refused.
func (p *passage) WriteHeader(status int) {
	if p.begun || p.refused != nil {
		return
	}
	p.chargeIfSlow()
	p.refused = p.stopwatch.check()
	if length := p.Header()["Content-Length"]; p.refused == nil && p.lane == &p.read && status == http.StatusOK && (length == nil || len(length[0]) >= longDigits) {
		err := p.long.Enter(context.Background(), p.key)
		if p.isLong = err == nil; !p.isLong {
			p.refused = p.crowded(metrics.Replies, err, "long replies being sent")
		}
	}
	if p.begun = p.refused == nil; p.begun {
		p.call.status = status
		p.ResponseWriter.WriteHeader(status)
	}
}

// Write sends a piece of the reply. Long replies take turns, piece by piece, with all other reads.
func (p *passage) Write(data []byte) (int, error) {
	p.WriteHeader(http.StatusOK)
	if !p.isLong || len(p.piece) == 0 && len(data) >= pieceBytes {
		return p.send(data)
	}
	if p.piece = append(p.piece, data...); len(p.piece) < pieceBytes {
		return len(data), nil
	}
	_, err := p.send(p.piece)
	p.piece = p.piece[:0]
	return len(data), err
}

func (p *passage) send(data []byte) (int, error) {
	if p.refused == nil {
		p.refused = p.stopwatch.pause()
	}
	if p.refused != nil {
		return 0, p.refused
	}
	p.turn.Pause()
	n, err := p.ResponseWriter.Write(data)
	if err == nil && p.isLong {
		err = p.turn.Insist(p.call.r.Context())
	}
	if p.stopwatch != nil && p.Header()["Content-Encoding"] != nil {
		p.stopwatch.resume(n * gzipRatio)
	} else {
		p.stopwatch.resume(n)
	}
	return n, err
}

// Unwrap is for [http.ResponseController].
func (p *passage) Unwrap() http.ResponseWriter { return p.ResponseWriter }
