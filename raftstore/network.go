package raftstore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

// networkTimeout bounds a handshake and each of Raft's calls.
const networkTimeout = 10 * time.Second

// A network makes and accepts the connections between members, and checks who
// is at the other end. It knows peers by name, so only it cares for addresses.
type network struct {
	ctx       context.Context // its end closes every connection
	addresses map[string]string
	identity  *identityFile
	alerts    *alerts
	fail      func(error)
	raftConns chan net.Conn

	mu       sync.Mutex
	clusters map[string]string // the cluster ID that each peer last gave
}

func newNetwork(ctx context.Context, addresses map[string]string, id *identityFile, alerts *alerts, fail func(error)) *network {
	return &network{
		ctx: ctx, addresses: addresses, identity: id, alerts: alerts, fail: fail,
		raftConns: make(chan net.Conn), clusters: map[string]string{},
	}
}

// An ownedConn is closed with the network at the latest.
type ownedConn struct {
	net.Conn
	disown func() bool
}

func (n *network) own(conn net.Conn) net.Conn {
	return &ownedConn{conn, context.AfterFunc(n.ctx, func() { conn.Close() })}
}

func (c *ownedConn) Close() error {
	c.disown()
	return c.Conn.Close()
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

func (n *network) dial(ctx context.Context, peer string, purpose lane) (net.Conn, welcome, error) {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	var answer welcome
	address, known := n.addresses[peer]
	if !known {
		return nil, answer, fmt.Errorf("no address is known for %s: add it to --peers", peer)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, answer, err
	}
	conn = n.own(conn)
	id := n.identity.get()
	err = exchange(ctx, conn, func() error {
		if err := writeGreeting(conn, hello{wireProtocol, purpose, id.Cluster, id.Members, id.Node, peer}); err != nil {
			return err
		}
		if err := readGreeting(conn, &answer); err != nil {
			return fmt.Errorf("%s did not answer as a Raft port: %w", address, err)
		}
		n.noteCluster(peer, answer.Cluster)
		if answer.Refusal != "" {
			n.alerts.warn("peer "+peer+" refuses this node", "address", address, "reason", answer.Refusal)
			return fmt.Errorf("%s refused the connection: %s", address, answer.Refusal)
		}
		return nil
	})
	if err != nil {
		return nil, answer, err
	}
	return conn, answer, nil
}

// noteCluster stops this node once a majority of the members turn out to be of
// another cluster: then it is this folder that is the wrong one.
func (n *network) noteCluster(peer, cluster string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.clusters[peer] = cluster
	id, agreeing := n.identity.get(), 0
	for _, other := range n.clusters {
		if other == cluster {
			agreeing++
		}
	}
	if differ(id.Cluster, cluster) && agreeing >= id.quorum() {
		n.fail(n.identity.foreign(cluster))
	}
}

// differ compares cluster IDs, of which a new node has none yet.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// serve accepts connections until the listener is closed.
func (n *network) serve(listener net.Listener, where func() position, serveCalls func(net.Conn)) {
	var serving sync.WaitGroup
	defer serving.Wait()
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			serving.Go(func() { n.route(n.own(conn), where, serveCalls) })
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

func (n *network) route(conn net.Conn, where func() position, serveCalls func(net.Conn)) {
	purpose, err := n.greet(conn, where)
	if err != nil {
		return
	}
	switch purpose {
	case laneRaft:
		select {
		case n.raftConns <- conn:
			return
		case <-n.ctx.Done():
		}
	case laneCall:
		serveCalls(conn)
	}
	conn.Close()
}

func (n *network) greet(conn net.Conn, where func() position) (lane, error) {
	ctx, cancel := context.WithTimeout(n.ctx, networkTimeout)
	defer cancel()
	var h hello
	err := exchange(ctx, conn, func() error {
		if err := readGreeting(conn, &h); err != nil {
			return err
		}
		id := n.identity.get()
		answer := welcome{Protocol: wireProtocol, Cluster: id.Cluster}
		refusal := id.admit(h)
		if refusal != nil {
			answer.Refusal = refusal.Error()
			n.alerts.warn("refused a connection to the Raft port", "from", conn.RemoteAddr().String(), "reason", answer.Refusal)
		} else if h.Lane == laneProbe {
			answer.Position = where()
		}
		return errors.Join(writeGreeting(conn, answer), refusal)
	})
	return h.Lane, err
}

// admit says why a caller is not welcome, if it is not.
func (id identity) admit(h hello) error {
	switch {
	case h.Protocol != wireProtocol:
		return fmt.Errorf("%s speaks protocol %d, not %d: upgrade the older node", id.Node, wireProtocol, h.Protocol)
	case differ(id.Cluster, h.Cluster):
		return fmt.Errorf("%s is of cluster %s, and %s of cluster %s: check --data and --peers on both", id.Node, id.Cluster, h.From, h.Cluster)
	case h.To != id.Node:
		return fmt.Errorf("this is the address of %s, not of %s: correct --peers on %s", id.Node, h.To, h.From)
	case (id.Cluster == "" || h.Cluster == "") && !slices.Equal(h.Members, id.Members):
		return fmt.Errorf("%s has the peers %s, and %s has %s: start every node with the same --peers",
			id.Node, strings.Join(id.Members, ", "), h.From, strings.Join(h.Members, ", "))
	case h.Lane != laneRaft && h.Lane != laneCall && h.Lane != laneProbe:
		return fmt.Errorf("%s has no lane %q: upgrade it", id.Node, h.Lane)
	}
	return nil
}
