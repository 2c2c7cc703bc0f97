package node

import (
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/raftstore"
)

// Recover is [raftstore.Recover] for a node's folder, and also returns the revision that it holds.
func Recover(dir string, dryRun bool) (raftstore.Recovery, uint64, error) {
	state := catalog.New()
	recovery, err := raftstore.Recover(dir, state, dryRun)
	return recovery, state.View().Revision, err
}
