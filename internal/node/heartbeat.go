package node

import (
	"context"

	"github.com/gluedex/gluedex/internal/catalog"
)

// Heartbeat renews a source that is still at a revision, and returns its new one.
func (n *Node) Heartbeat(ctx context.Context, id, name string, revision uint64) (uint64, error) {
	if err := checkName(name); err != nil {
		return 0, err
	}
	outcome, err := n.write(ctx, id, &catalog.Heartbeat{Source: name, Revision: revision})
	return outcome.Revision, err
}
