package node

import "context"

func (n *Node) expireOverrides(context.Context) {}
