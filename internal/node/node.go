// Package node is one member of a cluster. It joins the catalog to the Raft
// log, and holds the write path, the rules for fresh reads and the leader's loops.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/raftstore"
)

// The defaults of a [Config]. Sites refresh every two to five minutes, and a
// long weekend should not cost a site its place.
const (
	DefaultStaleAfter  = 15 * time.Minute
	DefaultExpireAfter = 7 * 24 * time.Hour
)

// Config describes a node. Only Dir is required.
type Config struct {
	Dir  string
	Name string
	// Raft is the port for other nodes, and Peers their addresses by name, this node's included.
	Raft  net.Listener
	Peers map[string]string
	// A source that has not pushed for StaleAfter takes no jobs, and after ExpireAfter it is removed.
	StaleAfter, ExpireAfter time.Duration
	// ServesLDAP has the node keep the directory ready for searches.
	ServesLDAP bool
	Cluster    ClusterConfig
	Pull       PullConfig
	Benchmarks BenchmarkConfig
	Broker     BrokerConfig
	Booking    BookingConfig
	Logger     *slog.Logger
}

// Node is a running member. It is safe for concurrent use.
type Node struct {
	config  Config
	log     *slog.Logger
	catalog *catalog.Catalog
	store   *raftstore.Store
	opened  chan struct{} // closed once store is set
	started time.Time
	text    *textFollower

	stop  context.CancelFunc
	loops sync.WaitGroup
}

// Open starts a node from its folder. It does not wait for the other nodes.
func Open(config Config) (*Node, error) {
	config.StaleAfter = cmp.Or(config.StaleAfter, DefaultStaleAfter)
	config.ExpireAfter = cmp.Or(config.ExpireAfter, max(DefaultExpireAfter, 2*config.StaleAfter))
	if config.StaleAfter < 0 || config.ExpireAfter < config.StaleAfter {
		return nil, fmt.Errorf("--stale-after (%v) must be positive, and no longer than --expire-after (%v)", config.StaleAfter, config.ExpireAfter)
	}
	n := &Node{
		config: config, log: cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		catalog: catalog.New(), opened: make(chan struct{}), started: time.Now(),
	}
	store, err := raftstore.Open(raftstore.Config{
		Dir: config.Dir, Node: config.Name, Listener: config.Raft, Peers: config.Peers,
		Machine: n.catalog, Handler: n.lead, Logger: n.log,
		HeartbeatTimeout: config.Cluster.Heartbeat, SnapshotBytes: config.Cluster.SnapshotBytes,
		TLS: config.Cluster.TLS, Join: config.Cluster.Join, Founders: config.Cluster.Founders,
	})
	if err != nil {
		return nil, err
	}
	n.store, n.text = store, newTextFollower(filepath.Join(config.Dir, "text"), n.log)
	close(n.opened)

	ctx, stop := context.WithCancel(context.Background())
	n.stop = stop
	for _, loop := range []func(context.Context){
		n.announce, n.followWithText, n.lapseSources, n.pullSources, n.expireOverrides, n.ageBenchmarks, n.tendExperience, n.tendBookings,
	} {
		n.loops.Go(func() { loop(ctx) })
	}
	return n, nil
}

// Close stops the node, and hands leadership over if it leads.
func (n *Node) Close() error {
	n.stop()
	n.loops.Wait()
	return errors.Join(n.text.close(), n.store.Close())
}

// Failed delivers an error after which the node cannot go on.
func (n *Node) Failed() <-chan error { return n.store.Failed() }

// Status says who the members are, and which of them leads.
func (n *Node) Status() raftstore.Status { return n.store.Status() }

// Usage says what the node's log and snapshots take on disk.
func (n *Node) Usage() (raftstore.Usage, error) { return n.store.Usage() }

// Ready is closed once the node has caught up with a leader since it started.
func (n *Node) Ready() <-chan struct{} { return n.store.Ready() }

// IsReady reports whether [Node.Ready] is closed.
func (n *Node) IsReady() bool {
	select {
	case <-n.Ready():
		return true
	default:
		return false
	}
}
