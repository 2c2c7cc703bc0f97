package node

import "github.com/gluedex/gluedex/raftstore"

// DiskUsage says what the log and the snapshots take of the data folder.
func (n *Node) DiskUsage() (raftstore.Usage, error) { return n.store.Usage() }
