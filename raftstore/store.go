// Package raftstore replicates a state machine with Raft over TCP. It knows
// nothing of what the commands mean.
//
// A write starts on any node with [Store.Call], which runs the Handler on the
// leader. The Handler turns the request into commands for [Store.Propose], and
// every node's [StateMachine] applies them in one order. Call returns when the
// node that was asked has applied them too. Reads go straight to the state
// machine, after [Store.Sync] if they must be linearizable.
//
// docs/replication.md describes the behaviour and the stored and wire formats.
package raftstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
	"golang.org/x/sync/semaphore"
)

// ErrUnavailable is wrapped, with the cause, by the error of an operation that
// no leader or quorum answered in time. A write may still have taken effect.
var ErrUnavailable = errors.New("the cluster is unavailable")

var errClosed = errors.New("this node is shutting down")

// A Store is one node of a cluster. It is safe for concurrent use.
type Store struct {
	config Config
	node   string
	log    *slog.Logger
	alerts *alerts

	identity  *identityFile
	logs      *logStore
	snapshots *snapshotStore
	fsm       *fsm
	network   *network
	transport *transport
	raft      *raft.Raft

	tenure        atomic.Pointer[tenure] // nil unless this node leads
	leaderChanged signal
	inFlight      *semaphore.Weighted // bytes proposed and not yet applied
	idle          connPool

	snapshotsTaken atomic.Uint64

	ctx     context.Context // ends, with the reason, at Close or a fatal error
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup

	ready     chan struct{}
	readyOnce sync.Once
	failed    chan error
	failOnce  sync.Once
	closeOnce sync.Once
	closeErr  error
}

// Open restores the state machine from the newest snapshot in the data folder
// and starts the node. It does not wait for other nodes: see Ready.
func Open(config Config) (*Store, error) {
	s := newStore(config.withDefaults())
	err := s.config.validate()
	if err == nil {
		err = s.openFolder()
	}
	if err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func newStore(config Config) *Store {
	s := &Store{
		config:   config,
		log:      config.Logger,
		alerts:   newAlerts(config.Logger),
		inFlight: semaphore.NewWeighted(maxBytesInFlight),
		ready:    make(chan struct{}),
		failed:   make(chan error, 1),
	}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	return s
}

func (s *Store) start() error {
	s.network = newNetwork(s)
	if s.config.TLS != nil && s.config.Listener != nil {
		if _, err := s.network.mutual(); err != nil {
			return err
		}
	}
	raftLog := newRaftLogger(s.log, s.alerts)
	s.transport = newTransport(s.network, raftLog, s.config.retryPause(), s.leadsIn)
	s.fsm.onCommit = s.transport.wakeFollowers

	leading := make(chan bool)
	conf := s.config.forRaft(s.node)
	conf.Logger, conf.NotifyCh = raftLog, leading
	id := s.identity.get()
	s.identity.blank.Store(!s.logs.used())
	// The only voter needs nobody's leave to lead, unless it has yet to join or has lost its log.
	alone := slices.Equal(id.roster().voters(), []string{s.node}) && (s.logs.used() || (!s.config.Join && id.Roster == nil))
	if alone {
		// Leave room for electNow to shorten them.
		conf.HeartbeatTimeout *= 2
		conf.ElectionTimeout *= 2
	}
	var err error
	if s.raft, err = raft.NewRaft(conf, s.fsm, s.logs, s.logs, s.snapshots, s.transport); err != nil {
		return fmt.Errorf("start Raft in %s: %w", s.config.Dir, err)
	}
	s.transport.raft.Store(s.raft)
	s.logs.live.Store(true)
	s.observe()
	s.workers.Go(func() { s.watchLeadership(leading) })
	s.workers.Go(s.compact)
	if alone {
		if err := s.startAlone(); err != nil {
			return err
		}
	}
	if s.config.Listener != nil {
		s.startNetwork()
	}
	return nil
}

func (s *Store) startAlone() error {
	if s.identity.blank.Swap(false) {
		if err := s.found(); err != nil {
			return err
		}
	}
	return s.electNow()
}

func (s *Store) startNetwork() {
	s.workers.Go(s.keepBookmark)
	s.workers.Go(s.keepInTouch)
	s.workers.Go(func() { s.transport.screen(s.logs) })
	s.workers.Go(s.network.followRoster)
	s.workers.Go(func() { s.network.serve(s.config.Listener, s.report, s.serveCalls) })
	s.workers.Go(func() {
		if s.identity.blank.Load() {
			s.seekAdmission()
		}
		s.catchUp()
	})
}

// Ready is closed once this node has caught up with a leader since it started.
func (s *Store) Ready() <-chan struct{} { return s.ready }

func (s *Store) markReady() { s.readyOnce.Do(func() { close(s.ready) }) }

// Failed delivers at most one fatal error. The node has then left the cluster,
// and the process should Close the store and exit.
func (s *Store) Failed() <-chan error { return s.failed }

// fail silences the node: the end of s.ctx stops the state machine and closes
// every connection, so the other members carry on without it.
func (s *Store) fail(err error) {
	s.failOnce.Do(func() {
		s.cancel(err)
		s.failed <- err
	})
}

// Close hands leadership over, takes a snapshot if anything changed, and stops
// the node. Operations still running fail with ErrUnavailable.
func (s *Store) Close() error {
	s.closeOnce.Do(func() {
		s.handOver()
		if s.ctx.Err() == nil && s.fsm.unsaved.Load() > 0 {
			s.takeSnapshot()
		}
		s.closeErr = s.stop()
	})
	return s.closeErr
}

// stop releases whatever Open got as far as starting.
func (s *Store) stop() error {
	// Connections close first, or Raft would wait for calls to a hung peer.
	s.cancel(errClosed)
	if s.config.Listener != nil {
		s.config.Listener.Close()
	}
	var err error
	if s.raft != nil {
		err = s.raft.Shutdown().Error()
	}
	if s.transport != nil {
		s.transport.Close()
		s.transport.announcing.Wait()
	}
	s.workers.Wait()
	if s.logs != nil {
		err = errors.Join(err, s.logs.Close())
	}
	return err
}
