package raftstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/raft"
)

// A node with an empty folder cannot tell a new cluster from an old one in
// which it has forgotten its votes and the entries that it acknowledged. So it
// takes no part in Raft until it has asked its peers.
//
// If a majority answers and none knows a cluster ID, the cluster is new.
// Otherwise the node waits for so many answers that every quorum it was ever in
// is represented, and keeps the furthest position among them as its floor. From
// then on it acts as if it had been there: it follows no leader of an earlier
// term, and helps elect nobody, itself included, whose log falls short.

// A position is how far a node has come: its term and its last log entry.
type position struct {
	Term      uint64 `json:"term"`
	LastTerm  uint64 `json:"last_term"`
	LastIndex uint64 `json:"last_index"`
}

func (p position) logBefore(q position) bool {
	return cmp.Or(cmp.Compare(p.LastTerm, q.LastTerm), cmp.Compare(p.LastIndex, q.LastIndex)) < 0
}

func (p position) max(q position) position {
	if p.logBefore(q) {
		p.LastTerm, p.LastIndex = q.LastTerm, q.LastIndex
	}
	p.Term = max(p.Term, q.Term)
	return p
}

// permits reports whether a node with floor p may act on a Raft request.
func (p position) permits(request any) bool {
	electable := func(candidate position) bool { return candidate.Term > p.Term && !candidate.logBefore(p) }
	switch r := request.(type) {
	case *raft.AppendEntriesRequest:
		return r.Term >= p.Term
	case *raft.InstallSnapshotRequest:
		return r.Term >= p.Term
	case *raft.RequestVoteRequest:
		return electable(position{r.Term, r.LastLogTerm, r.LastLogIndex})
	case *raft.RequestPreVoteRequest:
		return electable(position{r.Term, r.LastLogTerm, r.LastLogIndex})
	}
	return true
}

func (s *Store) position() position {
	stats := s.raft.Stats() // the only way that Raft reveals its last entry's term
	stat := func(name string) uint64 {
		n, _ := strconv.ParseUint(stats[name], 10, 64)
		return n
	}
	log := position{stat("term"), stat("last_log_term"), stat("last_log_index")}
	snapshot := position{0, stat("last_snapshot_term"), stat("last_snapshot_index")}
	return log.max(snapshot).max(s.identity.get().Floor)
}

// seekAdmission returns once this node may take part in Raft, or has stopped.
func (s *Store) seekAdmission() {
	for start := time.Now(); ; {
		answers := s.askAround()
		admitted, err := s.decide(answers)
		if err != nil {
			s.fail(err)
			return
		}
		if admitted {
			s.identity.blank.Store(false)
			return
		}
		if time.Since(start) > patience*s.config.HeartbeatTimeout {
			s.alerts.warn("this node has no data yet, and waits to be added to the cluster, or for more of its peers to start",
				"answered", slices.Sorted(maps.Keys(answers)))
		}
		if !pause(s.ctx, s.config.retryPause(), nil) {
			return
		}
	}
}

// decide founds or joins the cluster, if the answers suffice for either.
func (s *Store) decide(answers survey) (admitted bool, err error) {
	id := s.identity.get()
	cluster, floor, voters := id.Cluster, position{}, id.roster().voters()
	mayFound, answered := !s.config.Join, 0
	for name, answer := range answers {
		// The greeting would have kept a later roster that had a seat for this node.
		if known := id.roster().Index; answer.Excluded > known || (answer.Roster != nil && answer.Roster.Index > known) {
			return false, nil // there is a cluster, and this node is not in it yet
		}
		if answer.Refusal != "" {
			continue
		}
		cluster = cmp.Or(cluster, answer.Cluster)
		if answer.Cluster != "" && answer.Cluster != cluster {
			return false, nil // the peers disagree, and say so in their own logs
		}
		floor = floor.max(answer.Position)
		if slices.Contains(voters, name) {
			answered++
		}
	}
	switch {
	case cluster == "" && mayFound && answered+1 >= quorumOf(voters):
		return true, s.found()
	case cluster != "" && answered > len(voters)-quorumOf(voters):
		s.log.Info("joining the cluster with an empty data folder", "cluster", cluster)
		return true, s.identity.join(cluster, floor)
	}
	return false, nil
}

// found writes the first log entry. It must be the same on every founder, so
// it has the members' names where Raft expects their addresses.
func (s *Store) found() error {
	var members raft.Configuration
	for _, name := range s.identity.get().Members {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name)})
	}
	if err := s.raft.BootstrapCluster(members).Error(); err != nil && s.ctx.Err() == nil {
		return fmt.Errorf("found the cluster in %s: %w", s.config.Dir, err)
	}
	return nil
}

// patience is how many heartbeat timeouts a start may take before it is worth a warning.
const patience = 10

// catchUp makes the node ready.
func (s *Store) catchUp() {
	for s.ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(s.ctx, patience*s.config.HeartbeatTimeout)
		err := s.Sync(ctx)
		cancel()
		if err == nil {
			s.markReady()
			return
		}
		if s.ctx.Err() == nil {
			s.alerts.warn("this node has not caught up with a leader yet", "error", err)
		}
	}
}
