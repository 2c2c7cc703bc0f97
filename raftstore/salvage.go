package raftstore

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/raft"
)

// asideName is the folder that keeps what a node gave up, in case its peers turn out not to have it.
const asideName = "damaged"

// startAfresh gives up a log that is useless without its damaged snapshot, so
// that the leader sends the node its own. That breaks no promise. The node keeps
// its term and its vote, and the end of the log becomes its floor, so it helps
// elect nobody who lacks an entry that it once acknowledged.
func (s *Store) startAfresh(files []snapshotFile) error {
	floor, err := s.snapshots.newest()
	if err != nil {
		return err
	}
	last, err := s.logs.LastIndex()
	if err != nil {
		return err
	}
	if last > 0 {
		var log raft.Log
		if err := s.logs.read(last, &log); err != nil {
			return s.logs.damagedAt(last, err)
		}
		floor = floor.max(position{LastTerm: log.Term, LastIndex: log.Index})
	}
	if err := s.identity.join(s.identity.get().Cluster, floor); err != nil {
		return err
	}
	aside := filepath.Join(s.config.Dir, asideName)
	if last > 0 { // or else an interrupted attempt has come this far
		if err := errors.Join(os.RemoveAll(aside), os.Mkdir(aside, 0o700), copyFile(s.logs.path, filepath.Join(aside, logName))); err != nil {
			return err
		}
	}
	if err := errors.Join(os.MkdirAll(aside, 0o700), s.logs.clear()); err != nil {
		return err
	}
	// The damaged one goes last, so that a crash leads back here.
	for _, file := range slices.Backward(files) {
		if err := os.Rename(file.path, filepath.Join(aside, filepath.Base(file.path))); err != nil {
			return err
		}
	}
	s.logs.covered.Store(0)
	s.log.Warn("a snapshot is damaged, so this node has set its data aside and will get the leader's", "snapshot", files[0].path, "aside", aside)
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	temp, err := os.OpenFile(to+tempSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer temp.Close()
	if _, err := io.Copy(temp, source); err != nil {
		return err
	}
	return publish(temp, to)
}
