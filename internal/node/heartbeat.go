package node

import (
	"context"

	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/refusal"
)

// Heartbeat renews a source that is still at a revision, and returns its new one.
func (n *Node) Heartbeat(ctx context.Context, id, name string, revision uint64) (uint64, error) {
	if err := checkName(name); err != nil {
		return 0, err
	}
	if err := MayWrite(ctx, n.View(), name); err != nil {
		return 0, err
	}
	// What was pushed under other bindings must not live on unchecked.
	view := n.View()
	if s := view.Source(name); s != nil && s.Revision < view.Access().Rebound && view.Scope(name) != nil {
		return 0, refusal.Conflict.Errorf("bindings have changed since the source %s was pushed; push it in full", name)
	}
	outcome, err := n.write(ctx, id, &catalog.Heartbeat{Source: name, Revision: revision})
	return outcome.Revision, err
}
