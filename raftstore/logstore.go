package raftstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	logName    = "raft.db"
	sealFormat = 1
)

// A logStore is raft-boltdb with a checksum on every entry, Raft's own
// included. bbolt has none on its data.
type logStore struct {
	*raftboltdb.BoltStore
	path   string
	fail   func(error)
	growth growth

	covered     atomic.Uint64            // the index of the newest snapshot
	base        atomic.Pointer[position] // its last entry, or nil if there is none
	lastCommand atomic.Uint64            // the index of the latest entry stored for the state machine
	lastRoster  atomic.Pointer[roster]   // the latest one stored, which may never be committed
	live        atomic.Bool              // Raft's goroutines are the callers now
}

func openLogStore(path string, fail func(error)) (*logStore, error) {
	bolt, err := openBolt(path)
	if err != nil {
		return nil, err
	}
	return &logStore{BoltStore: bolt, path: path, fail: fail, growth: growth{grew: make(chan struct{}, 1)}}, nil
}

// seal is stored in an entry's extensions, and never leaves this node.
func seal(log *raft.Log) []byte {
	head := binary.BigEndian.AppendUint64(nil, log.Index)
	head = binary.BigEndian.AppendUint64(head, log.Term)
	head = append(head, byte(log.Type))
	sum := crc32.Update(crc32.Checksum(head, castagnoli), castagnoli, log.Data)
	return binary.BigEndian.AppendUint32([]byte{sealFormat}, sum)
}

func (l *logStore) StoreLog(log *raft.Log) error { return l.StoreLogs([]*raft.Log{log}) }

func (l *logStore) StoreLogs(logs []*raft.Log) error {
	sealed := make([]*raft.Log, len(logs))
	for i, log := range logs {
		sealed[i] = new(*log)
		sealed[i].Extensions = seal(log)
	}
	if err := l.write(func() error { return l.BoltStore.StoreLogs(sealed) }); err != nil {
		return err
	}
	for _, log := range logs {
		l.count(log)
	}
	return nil
}

func (l *logStore) DeleteRange(first, last uint64) error {
	return l.write(func() error { return l.BoltStore.DeleteRange(first, last) })
}

// Set stores a vote.
func (l *logStore) Set(key, value []byte) error {
	return l.write(func() error { return l.BoltStore.Set(key, value) })
}

// write stops the node if a change fails. Raft would carry on, with a leader
// that is elected only to step down or a follower that falls ever further behind.
func (l *logStore) write(change func() error) error {
	err := guarded(change)
	switch {
	case err == nil, errors.Is(err, bolterrors.ErrDatabaseNotOpen):
		return err
	case errors.Is(err, errBadPage):
		err = damaged(l.path, err)
	default:
		err = fmt.Errorf("cannot write to %s: %w; nothing that was confirmed is lost, so make room or mend the disk, and start the node again", l.path, err)
	}
	l.fail(err)
	return err
}

// clear deletes every entry, and keeps the term and the vote.
func (l *logStore) clear() error {
	l.lastCommand.Store(0)
	return l.DeleteRange(0, math.MaxUint64)
}

func (l *logStore) count(log *raft.Log) {
	l.growth.add(log)
	if log.Type == raft.LogCommand {
		l.lastCommand.Store(log.Index)
	}
	if log.Type == raft.LogConfiguration {
		l.lastRoster.Store(rosterOf(raft.DecodeConfiguration(log.Data), log.Index))
	}
}

func (l *logStore) read(index uint64, log *raft.Log) error {
	if err := guarded(func() error { return l.BoltStore.GetLog(index, log) }); err != nil {
		return err
	}
	if log.Index != index || !bytes.Equal(log.Extensions, seal(log)) {
		return errChecksum
	}
	log.Extensions = nil
	return nil
}

func (l *logStore) GetLog(index uint64, log *raft.Log) error {
	err := l.read(index, log)
	switch {
	case err == nil, errors.Is(err, raft.ErrLogNotFound), errors.Is(err, bolterrors.ErrDatabaseNotOpen):
		return err
	case index <= l.covered.Load():
		return raft.ErrLogNotFound // so Raft uses the snapshot instead
	}
	return l.halt(l.damagedAt(index, err))
}

// SetUint64 stores a term.
func (l *logStore) SetUint64(key []byte, value uint64) error {
	if err := l.write(func() error { return l.BoltStore.SetUint64(key, value) }); err != nil {
		return l.halt(err)
	}
	return nil
}

// halt reports a failure that Raft would answer with a panic, and ends the
// goroutine of Raft's that met it. The process can then exit in good order.
func (l *logStore) halt(err error) error {
	if l.live.Load() {
		l.fail(err)
		runtime.Goexit()
	}
	return err
}

func (l *logStore) damagedAt(index uint64, cause error) error {
	return damaged(l.path, fmt.Errorf("log entry %d: %w", index, cause))
}

// undoHalfFounding repairs a crash between the two writes that found a cluster,
// the term and the first entry, after which Raft would neither found nor elect.
// Term 1 has no votes and no leader, so forgetting it breaks no promise.
func (l *logStore) undoHalfFounding() error {
	key := []byte(termKey)
	last, err := l.LastIndex()
	if term, _ := l.GetUint64(key); err != nil || last > 0 || term != 1 {
		return err
	}
	return l.SetUint64(key, 0)
}

// used reports whether Raft has ever stored anything here.
func (l *logStore) used() bool {
	used, err := raft.HasExistingState(l, l, raft.NewDiscardSnapshotStore())
	return used || err != nil
}

// verifyAfter checks all that Raft needs to start from a snapshot at the given
// index: the entries after it, and the last entry in any case.
func (l *logStore) verifyAfter(snapshot uint64) error {
	l.covered.Store(snapshot)
	last, err := l.LastIndex()
	if err != nil || last == 0 {
		return err
	}
	if first, _ := l.FirstIndex(); first > snapshot+1 {
		return damaged(filepath.Dir(l.path), fmt.Errorf("the log starts at entry %d, and the snapshot of those before it is missing", first))
	}
	term, _ := l.GetUint64([]byte(termKey)) // a missing one is zero, and too low
	for index := min(snapshot+1, last); index <= last; index++ {
		var log raft.Log
		if err := l.read(index, &log); err != nil {
			return l.damagedAt(index, err)
		}
		if log.Term > term {
			return l.damagedAt(index, fmt.Errorf("its term %d is after the node's, %d", log.Term, term))
		}
		l.count(&log)
	}
	return nil
}

// holds reports whether the log has this very entry, and so the history that led to it.
func (l *logStore) holds(index, term uint64) bool {
	var log raft.Log
	return l.read(index, &log) == nil && log.Term == term
}
