package raftstore

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// tempSuffix marks a file that is still being written.
const tempSuffix = ".tmp"

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errChecksum    = errors.New("the checksum does not match")
	errNewerFormat = errors.New("run the release that wrote it, or a later one")
)

func newerFormat(what string, format int) error {
	return fmt.Errorf("%s has format %d, which is too new for this release: %w", what, format, errNewerFormat)
}

// damaged does not advise an old copy of the folder, which would have forgotten its later votes.
func damaged(what string, cause error) error {
	return fmt.Errorf("%s is damaged (%w): move the data folder aside and start this node again; "+
		"it catches up if the other nodes are running, and a cluster of one needs gluedex restore", what, cause)
}

// openFolder locks and checks the data folder, and loads the state machine.
func (s *Store) openFolder() (err error) {
	dir := s.config.Dir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	// The identity comes first, so that a folder of a newer format is left untouched.
	if s.identity, err = loadIdentity(s.config); err != nil {
		return err
	}
	if err := s.openFiles(); err != nil {
		return err
	}
	err = s.restore()
	if gap, ok := errors.AsType[*snapshotGap](err); ok && len(without(s.identity.get().roster().voters(), s.node)) > 0 {
		return s.startAfresh(gap.files)
	}
	return err
}

// openFiles opens the rest of a folder whose identity has been read.
func (s *Store) openFiles() (err error) {
	dir := s.config.Dir
	s.node = s.identity.get().Node
	if s.logs, err = openLogStore(filepath.Join(dir, logName), s.fail); err != nil {
		return err
	}
	if err := s.logs.undoHalfFounding(); err != nil {
		return err
	}
	if s.snapshots, err = openSnapshotStore(filepath.Join(dir, snapshotsName), s.logs, s.fail); err != nil {
		return err
	}
	if err := s.checkComplete(); err != nil {
		return err
	}
	if !s.identity.stored {
		if err := s.identity.save(s.identity.get()); err != nil {
			return err
		}
	}
	s.fsm = &fsm{ctx: s.ctx, machine: s.config.Machine, identity: s.identity, fail: s.fail, onCommit: func() {}}
	s.snapshots.learn = s.fsm.learn
	return nil
}

// checkComplete refuses a folder that has lost one of its files.
func (s *Store) checkComplete() error {
	files, err := s.snapshots.files()
	if err != nil {
		return err
	}
	id, used := s.identity.get(), s.logs.used()
	// A member may record its cluster just before its first entry arrives.
	hadLog := len(files) > 0 || (id.Cluster != "" && len(id.Members) == 1)
	switch {
	case used && !s.identity.stored:
		return damaged(s.config.Dir, errors.New(identityName+" is missing"))
	case hadLog && !used:
		return damaged(s.config.Dir, errors.New(logName+" is missing or empty"))
	}
	return nil
}

// A snapshotGap is the error of a folder that cannot make up for its damaged snapshot.
type snapshotGap struct {
	error
	files []snapshotFile
}

// restore loads the newest sound snapshot, provided that the log holds every
// entry after it, including all that a damaged newer snapshot stood for.
func (s *Store) restore() error {
	files, err := s.snapshots.files()
	if err != nil {
		return err
	}
	var base snapshotFile // zero if the log must be replayed from its start
	var bad []snapshotFile
	var damage error // of the newest snapshot
	for _, file := range files {
		err := verifySnapshot(file.path)
		if err == nil {
			base = file
			break
		}
		if errors.Is(err, errNewerFormat) || errors.Is(err, fs.ErrPermission) {
			return err
		}
		if bad = append(bad, file); damage == nil {
			damage = err
		}
	}
	err = s.logs.verifyAfter(base.index)
	if damage != nil && (err != nil || !s.logs.holds(bad[0].index, bad[0].term)) {
		return &snapshotGap{damaged("snapshot "+bad[0].path, fmt.Errorf("%w, and the log no longer covers it", damage)), files}
	}
	if err != nil {
		return err
	}
	for _, file := range bad {
		s.log.Warn("discarding a damaged snapshot and replaying the log instead", "snapshot", file.path)
		if err := os.Remove(file.path); err != nil {
			return err
		}
	}
	if base.path == "" {
		return nil
	}
	if err := s.logs.cover(base.index, base.term); err != nil {
		return err
	}
	_, body, err := openSnapshot(base.path)
	if err != nil {
		return err
	}
	defer body.Close()
	return s.fsm.load(body)
}

// publish closes a temporary file and gives it its name, so that after a crash
// the name refers to the whole content or to what it did before.
func publish(temp *os.File, path string) error {
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
