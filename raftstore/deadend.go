package raftstore

import "github.com/hashicorp/raft"

// A deposed leader's log can end in entries that were never committed. If it is
// sent a snapshot before they are overwritten, Raft keeps them. It then takes the one
// at the snapshot's index for a mismatch, and is sent that snapshot again and again.
// And should it lead once more, it could pass the earlier ones on as committed.

// cover notes a snapshot, and drops the entries up to it unless they led to it.
func (l *logStore) cover(index, term uint64) error {
	l.covered.Store(index)
	l.base.Store(&position{LastIndex: index, LastTerm: term})
	if first, err := l.FirstIndex(); err != nil || first == 0 || first > index || l.holds(index, term) {
		return err
	}
	return l.DeleteRange(0, index)
}

// vouchFor lets entries that follow the snapshot pass Raft's check of the one before
// them. Raft then overwrites what is left of a dead end, as it does any conflict.
func (l *logStore) vouchFor(request any) {
	r, appends := request.(*raft.AppendEntriesRequest)
	if base := l.base.Load(); appends && base != nil && r.PrevLogEntry == base.LastIndex && r.PrevLogTerm == base.LastTerm {
		// Raft would count the dead end as committed too.
		r.LeaderCommitIndex = min(r.LeaderCommitIndex, r.PrevLogEntry+uint64(len(r.Entries)))
		r.PrevLogEntry, r.PrevLogTerm = 0, 0
	}
}
