package raftstore

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/raft"
)

// Raft does not store how much of the log is committed, so a node that restarts
// with no quorum would have only its last snapshot to show. A bookmark names an
// entry that the node has applied, and so knows to be committed, and the node
// replays its own log up to there. It is only a hint: it is written without
// fsync, and ignored unless the log holds that very entry.
const (
	bookmarkName   = "applied.json"
	bookmarkFormat = 1
	bookmarkPause  = 100 * time.Millisecond
)

type bookmark struct {
	Format int    `json:"format"`
	Index  uint64 `json:"index"`
	Term   uint64 `json:"term"`
}

// keepBookmark replays the log to the last bookmark, and then moves it along.
func (s *Store) keepBookmark() {
	path := filepath.Join(s.config.Dir, bookmarkName)
	var mark bookmark
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &mark) == nil &&
		mark.Format == bookmarkFormat && s.logs.holds(mark.Index, mark.Term) {
		s.replay(mark.Index)
	}
	for marked := s.fsm.applied.Load(); s.fsm.waitFor(s.ctx, marked+1); pause(s.ctx, bookmarkPause, nil) {
		var log raft.Log
		if marked = s.fsm.applied.Load(); s.logs.read(marked, &log) != nil {
			continue // it came with a snapshot
		}
		text, _ := json.Marshal(bookmark{bookmarkFormat, log.Index, log.Term}) // numbers always encode
		if os.WriteFile(path+".new", text, 0o600) == nil {
			_ = os.Rename(path+".new", path)
		}
	}
}

// replay applies the committed entries after the snapshot. Raft may hand over the
// same ones meanwhile; whichever comes second is skipped.
func (s *Store) replay(last uint64) {
	for index := s.logs.covered.Load() + 1; index <= last && s.ctx.Err() == nil; index++ {
		var log raft.Log
		if s.logs.read(index, &log) != nil {
			return // a leader has sent a later snapshot
		}
		if log.Type == raft.LogCommand {
			s.fsm.Apply(&log)
		}
	}
}
