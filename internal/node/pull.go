package node

import "context"

// PullConfig says how the leader pulls sources.
type PullConfig struct{}

func (n *Node) pullSources(context.Context) {}
