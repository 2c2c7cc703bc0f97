package raftstore

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"
)

// A Recovery is what Recover found in a folder.
type Recovery struct {
	// Node is the survivor, and Dropped the other members, which it goes on without.
	Node    string
	Dropped []string

	// Term and Index are those of its last log entry. Of several survivors, the
	// one with the highest term, and then index, has lost the least.
	Term, Index uint64
}

// Recover makes the stopped node in dir the only member of a new cluster, with
// all that its log holds, which it applies to the empty machine. It is the way
// back from a quorum that is lost for good. Writes that never reached this node
// are lost, and some that reached it but were never confirmed take effect.
//
// Members of the old cluster stop for good when they reach the new one. With
// dryRun, Recover fills the machine and reports, but the cluster stays as it is.
func Recover(dir string, machine StateMachine, dryRun bool) (r Recovery, err error) {
	path := filepath.Join(dir, identityName)
	id, err := readIdentity(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, fmt.Errorf("%s is not a node's data folder, since it has no %s: correct --data", dir, identityName)
	} else if err != nil {
		return r, err
	}
	s := newStore(Config{Dir: dir, Machine: machine}.withDefaults())
	defer func() { err = errors.Join(err, s.stop()) }()
	s.identity = &identityFile{path: path, stored: true}
	s.identity.current.Store(&id)
	if err := s.openFiles(); err != nil {
		return r, err
	}
	s.fsm.recovering = true
	s.snapshots.learn = func(raft.Configuration, uint64) error { return nil }
	if err := s.restore(); err != nil {
		return r, err
	}
	last, err := s.applyWholeLog()
	if err != nil {
		return r, err
	}
	if s.fsm.cluster == "" {
		return r, fmt.Errorf("%s holds no data to recover: use the folder of another member", dir)
	}
	r = Recovery{Node: id.Node, Dropped: id.others(), Term: last.LastTerm, Index: last.LastIndex}
	if dryRun {
		return r, nil
	}
	return r, s.refound(last)
}

// applyWholeLog takes every entry for committed, since any of them may be.
func (s *Store) applyWholeLog() (position, error) {
	last, err := s.snapshots.newest()
	if err != nil {
		return last, err
	}
	for {
		var log raft.Log
		switch err := s.logs.read(last.LastIndex+1, &log); {
		case errors.Is(err, raft.ErrLogNotFound):
			return last, nil
		case err != nil:
			return last, s.logs.damagedAt(last.LastIndex+1, err)
		case log.Term < last.LastTerm:
			return last, nil // a deposed leader's entries, which outlasted its successor's snapshot
		}
		if log.Type == raft.LogCommand {
			s.fsm.Apply(&log)
		}
		if s.ctx.Err() != nil {
			return last, <-s.failed
		}
		last.LastTerm, last.LastIndex = log.Term, log.Index
	}
}

// refound replaces the log with one snapshot, of a cluster with a new ID. The
// folder is barred meanwhile, and at every step a second run finds all the data.
func (s *Store) refound(last position) error {
	id := s.identity.get()
	id.Barred = barRecovering
	if err := s.identity.save(id); err != nil {
		return err
	}
	own, _ := id.roster().find(id.Node)
	own.Voter, own.Joining = true, false
	members := raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(own.Name), Address: own.forRaft()}}}
	index := last.LastIndex + 1

	if id.Cluster == "" {
		id.Cluster = s.fsm.cluster
	}
	s.fsm.cluster, s.fsm.partial = rand.Text(), assembly{}
	s.fsm.reach(index)
	image, err := s.fsm.Snapshot()
	if err != nil {
		return err
	}
	sink, err := s.snapshots.Create(0, index, last.LastTerm, members, index, nil)
	if err != nil {
		return err
	}
	if err := image.Persist(sink); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	if err := sink.Close(); err != nil {
		return err
	}
	if err := s.logs.clear(); err != nil {
		return err
	}
	files, err := s.snapshots.files()
	if err != nil {
		return err
	}
	for _, old := range files[1:] {
		if err := os.Remove(old.path); err != nil {
			return err
		}
	}
	return s.identity.save(identity{
		Node: id.Node, Members: []string{id.Node}, Roster: rosterOf(members, index),
		Cluster: s.fsm.cluster, Former: append(id.Former, id.Cluster), Departed: append(id.Departed, id.others()...),
	})
}
