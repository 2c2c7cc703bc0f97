package node

import (
	"context"

	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/refusal"
)

// Checksum sums up the stored state of one of this node's views. Callers take turns.
func (n *Node) Checksum(ctx context.Context, view *catalog.View) (catalog.Checksum, error) {
	ctx, cancel := context.WithTimeout(ctx, readWait)
	defer cancel()
	sum, err := n.catalog.Checksum(ctx, view)
	if err != nil && ctx.Err() != nil {
		err = refusal.Unavailable.Errorf("the node is busy with other callers' checksums")
	}
	return sum, err
}
