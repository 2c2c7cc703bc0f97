package node

import (
	"crypto/tls"
	"time"
)

// ClusterConfig says how a node works with the other members.
type ClusterConfig struct {
	// Heartbeat is how long a silent leader is trusted. Zero means one second.
	Heartbeat time.Duration
	// SnapshotBytes is how far the log grows between snapshots. Zero means the default.
	SnapshotBytes int64
	// TLS returns the node's current Certificates, and in RootCAs those that vouch
	// for members. If it is nil, the Raft port is plain TCP.
	TLS func() *tls.Config
}
