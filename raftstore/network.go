package raftstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// networkTimeout bounds a handshake and each of Raft's calls.
	networkTimeout = 10 * time.Second

	// maxHandshakes bounds the callers that have not yet said who they are.
	maxHandshakes = 128
)

// A network makes and accepts the connections between members, and checks who
// is at the other end. It knows peers by name, so only it cares for addresses.
type network struct {
	ctx       context.Context   // its end closes every connection
	addresses map[string]string // this node's own, which override the roster's
	tls       func() *tls.Config
	joining   bool
	identity  *identityFile
	logs      *logStore
	alerts    *alerts
	fail      func(error)
	raftConns chan net.Conn
	puzzled   chan struct{} // nudged by a caller that may be a member too new to be known here

	mu         sync.Mutex
	clusters   map[string]string // the cluster ID that each peer last gave
	handshakes []net.Conn        // oldest first
	links      map[*link]seat    // each with its peer's seat when it was made
}

func newNetwork(s *Store) *network {
	return &network{
		ctx: s.ctx, addresses: s.config.Peers, tls: s.config.TLS, joining: s.config.Join,
		identity: s.identity, logs: s.logs, alerts: s.alerts, fail: s.fail,
		raftConns: make(chan net.Conn), puzzled: make(chan struct{}, 1),
		clusters: map[string]string{}, links: map[*link]seat{},
	}
}

// seat finds a member. One whose addition is in the log counts even before that
// is known to be committed, since an election may need its vote.
func (n *network) seat(name string) (seat, bool) {
	known := n.identity.get().roster()
	s, found := known.find(name)
	if next := n.logs.lastRoster.Load(); !found && next != nil && next.Index > known.Index {
		return next.find(name)
	}
	return s, found
}

// address is where this node reaches a peer, or empty.
func (n *network) address(name string) string {
	s, _ := n.seat(name)
	return cmp.Or(n.addresses[name], s.Address)
}

// A link is a connection that is closed with the network at the latest, or
// when its peer is removed or moves.
type link struct {
	net.Conn
	network *network
	disown  func() bool
}

func (n *network) own(conn net.Conn) *link {
	return &link{conn, n, context.AfterFunc(n.ctx, func() { conn.Close() })}
}

func (l *link) Close() error {
	l.network.mu.Lock()
	delete(l.network.links, l)
	l.network.mu.Unlock()
	l.disown()
	return l.Conn.Close()
}

// bind ties a link to its peer's seat.
func (n *network) bind(l *link, peer string) {
	s, _ := n.seat(peer)
	s.Name, s.Address = peer, n.address(peer)
	n.mu.Lock()
	n.links[l] = s
	n.mu.Unlock()
	n.sever() // the roster may have changed during the handshake
}

func (n *network) sever() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for l, was := range n.links {
		now, member := n.seat(was.Name)
		if !member || now.Since != was.Since || (was.Address != "" && was.Address != n.address(was.Name)) {
			delete(n.links, l)
			l.Conn.Close()
		}
	}
}

// followRoster runs until the store stops.
func (n *network) followRoster() {
	for n.ctx.Err() == nil {
		changed := n.identity.changed.next()
		n.sever()
		select {
		case <-changed:
		case <-n.ctx.Done():
		}
	}
}

// exchange runs talk until ctx ends, and leaves conn open only if it succeeded.
func exchange(ctx context.Context, conn net.Conn, talk func() error) error {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	err := talk()
	if !stop() {
		return context.Cause(ctx)
	}
	if err != nil {
		conn.Close()
	}
	return err
}

func (n *network) dial(ctx context.Context, peer string, purpose lane) (net.Conn, error) {
	conn, _, err := n.dialAt(ctx, peer, n.address(peer), purpose)
	return conn, err
}

// dialAt returns the peer's welcome even if that is a refusal.
func (n *network) dialAt(ctx context.Context, peer, address string, purpose lane) (conn net.Conn, answer welcome, err error) {
	if address == "" {
		return nil, answer, fmt.Errorf("no address is known for %s: add it to --peers", peer)
	}
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	if conn, err = new(net.Dialer).DialContext(ctx, "tcp", address); err != nil {
		return nil, answer, err
	}
	l := n.own(conn)
	err = exchange(ctx, l, func() (err error) {
		if conn, err = n.secureCall(l, peer, address); err == nil {
			answer, err = n.introduce(conn, peer, address, purpose)
		}
		return err
	})
	if err != nil {
		return nil, answer, err
	}
	if purpose != laneProbe {
		n.bind(l, peer)
	}
	return conn, answer, nil
}

// serve accepts connections until the listener is closed.
func (n *network) serve(listener net.Listener, report func(*welcome), serveCalls func(net.Conn)) {
	var serving sync.WaitGroup
	defer serving.Wait()
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			l := n.own(conn)
			n.beginHandshake(l)
			serving.Go(func() { n.route(l, report, serveCalls) })
		case n.ctx.Err() != nil:
			return
		case errors.Is(err, net.ErrClosed):
			n.fail(fmt.Errorf("the Raft port: %w", err))
			return
		default:
			n.alerts.warn("cannot accept on the Raft port", "error", err)
			pause(n.ctx, 100*time.Millisecond, nil)
		}
	}
}

// beginHandshake makes room by dropping the oldest caller. Turning away the
// newest instead would let a few silent connections shut the members out.
func (n *network) beginHandshake(l *link) {
	n.mu.Lock()
	n.handshakes = append(n.handshakes, l)
	oldest, full := n.handshakes[0], len(n.handshakes) > maxHandshakes
	n.mu.Unlock()
	if full {
		n.endHandshake(oldest)
		oldest.Close()
		n.alerts.warn("too many callers of the Raft port are silent, so the oldest are dropped", "from", oldest.RemoteAddr().String())
	}
}

func (n *network) endHandshake(conn net.Conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.handshakes = slices.DeleteFunc(n.handshakes, func(other net.Conn) bool { return other == conn })
}

func (n *network) route(l *link, report func(*welcome), serveCalls func(net.Conn)) {
	var conn net.Conn
	var h hello
	ctx, cancel := context.WithTimeout(n.ctx, networkTimeout)
	err := exchange(ctx, l, func() (err error) {
		if conn, err = n.secureAnswer(l); err == nil {
			h, err = n.greet(conn, report)
		}
		return err
	})
	cancel()
	n.endHandshake(l)
	if err != nil {
		if refused, ok := errors.AsType[*rebuff](err); ok {
			n.alerts.warnOf(refused.kind, "refused a connection to the Raft port", "from", l.RemoteAddr().String(), "reason", refused.text)
		}
		return
	}
	switch h.Lane {
	case laneRaft:
		n.bind(l, h.From)
		select {
		case n.raftConns <- conn:
			return
		case <-n.ctx.Done():
		}
	case laneCall:
		n.bind(l, h.From)
		serveCalls(conn)
	}
	conn.Close()
}
