package node

import "context"

// BrokerConfig holds the constants that an operator can change.
type BrokerConfig struct{}

func (n *Node) tendExperience(context.Context) {}
