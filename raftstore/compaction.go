package raftstore

import (
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// trailingEntries is the most of the log that outlives a snapshot, for
	// followers that are only a little behind.
	trailingEntries = 1024

	// entryOverhead is about what an entry costs on disk besides its data. It
	// lets a log of nothing but barriers reach a snapshot too.
	entryOverhead = 128

	// mostCommands bounds what a restart replays, however small the commands are.
	mostCommands = 4096

	// snapshotRetryPause keeps a full disk from being tried at every write.
	snapshotRetryPause = 5 * time.Second
)

// compact takes a snapshot whenever the log has grown enough.
func (s *Store) compact() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.snapshots.spoilt:
		case <-s.logs.growth.grew:
			// Each snapshot repeats the large command that is arriving, so they
			// grow further apart with it, or the cost would be quadratic.
			if s.logs.growth.sinceSnapshot() < max(s.config.SnapshotBytes, s.fsm.partialBytes.Load()) && s.fsm.unsaved.Load() < mostCommands {
				continue
			}
		}
		if !s.takeSnapshot() {
			pause(s.ctx, snapshotRetryPause, nil)
		}
	}
}

// takeSnapshot reports whether it succeeded. A failure loses nothing, as the log stays.
func (s *Store) takeSnapshot() bool {
	grown, unsaved := s.logs.growth.sinceSnapshot(), s.fsm.unsaved.Load()
	conf := s.raft.ReloadableConfig()
	conf.TrailingLogs = s.logs.growth.entriesWithin(s.config.SnapshotBytes)
	err := s.raft.ReloadConfig(conf)
	if err == nil {
		err = await(s.ctx, s.raft.Snapshot)
	}
	switch {
	case err == nil:
		s.logs.growth.forget(grown)
		s.snapshotsTaken.Add(1)
	case errors.Is(err, raft.ErrNothingNewToSnapshot):
	case s.ctx.Err() == nil:
		s.fsm.unsaved.Add(unsaved)
		s.alerts.warn("cannot take a snapshot, so the log keeps growing", "error", err)
		return false
	}
	return true
}

// growth measures the log in bytes, where Raft counts only entries.
type growth struct {
	grew chan struct{}

	mu     sync.Mutex
	bytes  int64                  // since the last snapshot
	recent [trailingEntries]int64 // a ring of the latest entries' sizes
	count  int
}

func (g *growth) add(log *raft.Log) {
	size := int64(len(log.Data)) + entryOverhead
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes += size
	g.recent[g.count%trailingEntries] = size
	g.count++
	nudge(g.grew)
}

func (g *growth) sinceSnapshot() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.bytes
}

func (g *growth) forget(bytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes = max(g.bytes-bytes, 0)
}

// entriesWithin counts the latest entries that it takes to cover the given
// bytes, up to trailingEntries. Those from before a restart count as empty.
func (g *growth) entriesWithin(bytes int64) uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	for n := 1; n <= min(g.count, trailingEntries); n++ {
		if bytes -= g.recent[(g.count-n)%trailingEntries]; bytes < 0 {
			return uint64(n)
		}
	}
	return trailingEntries
}
