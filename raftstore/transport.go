package raftstore

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// pooledRaftConns is one each for replication, heartbeats and commit notices.
const pooledRaftConns = 3

var errNotAdmitted = errors.New("this node started with an empty data folder, and cannot act on that yet")

// A transport is Raft's TCP transport with its traps covered. It embeds the
// concrete type, because Raft looks for optional methods on it.
type transport struct {
	*raft.NetworkTransport
	network    *network
	retryPause time.Duration
	leadsIn    func(term uint64) bool
	screened   chan raft.RPC

	raft       atomic.Pointer[raft.Raft] // nil until Raft has started
	followers  sync.Map                  // of raft.ServerID to *follower
	announcing sync.WaitGroup
}

func newTransport(n *network, log hclog.Logger, retryPause time.Duration, leadsIn func(uint64) bool) *transport {
	return &transport{
		NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream:                  raftLane{n},
			ServerAddressProvider:   raftLane{n},
			Logger:                  log,
			MaxPool:                 pooledRaftConns,
			MaxRPCsInFlight:         1,
			Timeout:                 networkTimeout,
			MsgpackUseNewTimeFormat: true,
		}),
		network: n, retryPause: retryPause, leadsIn: leadsIn,
		screened: make(chan raft.RPC),
	}
}

// SetHeartbeatHandler declines the fast path. It runs beside Raft's main loop,
// which lets a deposed leader append under its successor's term.
func (*transport) SetHeartbeatHandler(func(raft.RPC)) {}

// Consumer yields the requests that passed screen.
func (t *transport) Consumer() <-chan raft.RPC { return t.screened }

func (t *transport) permits(request any) bool {
	return !t.network.identity.blank.Load() && t.network.identity.get().Floor.permits(request)
}

// screen keeps from Raft what a node with a forgotten past must not answer.
func (t *transport) screen(logs *logStore) {
	stopped := t.network.ctx.Done()
	for {
		select {
		case <-stopped:
			return
		case rpc := <-t.NetworkTransport.Consumer():
			if !t.permits(rpc.Command) {
				go decline(rpc)
				continue
			}
			logs.vouchFor(rpc.Command)
			select {
			case t.screened <- rpc:
			case <-stopped:
				return
			}
		}
	}
}

func decline(rpc raft.RPC) {
	if rpc.Reader != nil {
		// Left unread, a snapshot would be taken for the next request.
		_, _ = io.Copy(io.Discard, rpc.Reader)
	}
	rpc.Respond(nil, errNotAdmitted)
}

// AppendEntries keeps trying a follower that is down. Told of each failure,
// Raft would back off, and ignore it for up to ten seconds after its return.
func (t *transport) AppendEntries(id raft.ServerID, target raft.ServerAddress, req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse) error {
	if heartbeat := req.PrevLogEntry == 0 && len(req.Entries) == 0; heartbeat {
		return t.NetworkTransport.AppendEntries(id, target, req, resp)
	}
	for {
		err := t.NetworkTransport.AppendEntries(id, target, req, resp)
		if err == nil {
			if resp.Success {
				t.follower(id).accepted(req)
			}
			return nil
		}
		if _, member := t.network.seat(string(id)); !member || !pause(t.network.ctx, t.retryPause, nil) || !t.leadsIn(req.Term) {
			return err
		}
	}
}

func (t *transport) RequestVote(id raft.ServerID, target raft.ServerAddress, req *raft.RequestVoteRequest, resp *raft.RequestVoteResponse) error {
	return t.canvass(req, func() error { return t.NetworkTransport.RequestVote(id, target, req, resp) })
}

func (t *transport) RequestPreVote(id raft.ServerID, target raft.ServerAddress, req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse) error {
	return t.canvass(req, func() error { return t.NetworkTransport.RequestPreVote(id, target, req, resp) })
}

// canvass asks for a vote, if this node could give the same one. Connections
// pooled before the peer restarted are dead, and each would cost an election.
func (t *transport) canvass(request any, send func() error) (err error) {
	if !t.permits(request) {
		return errNotAdmitted
	}
	for range pooledRaftConns + 1 {
		if err = send(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return err
}

// A raftLane is Raft's share of the network, in which a node's address is its name.
type raftLane struct{ *network }

func (l raftLane) Dial(peer raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	return l.dial(l.ctx, string(peer), laneRaft)
}

func (raftLane) ServerAddr(id raft.ServerID) (raft.ServerAddress, error) {
	return raft.ServerAddress(id), nil
}

func (l raftLane) Accept() (net.Conn, error) {
	select {
	case conn := <-l.raftConns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l raftLane) Addr() net.Addr { return nodeAddr(l.identity.get().Node) }

// Close leaves the port to the store, which owns it.
func (raftLane) Close() error { return nil }

type nodeAddr string

func (nodeAddr) Network() string  { return "raft" }
func (a nodeAddr) String() string { return string(a) }
