package node

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/catalog/backup"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/internal/release"
	"github.com/gluedex/gluedex/raftstore"
)

// upgradeWait covers a member that has just started, and is about to say what it understands.
const upgradeWait = 2 * time.Second

// Backup writes a backup of one of this node's views. Writes go on meanwhile.
func (n *Node) Backup(w io.Writer, view *catalog.View) error {
	status := n.Status()
	return backup.Write(w, backup.Header{
		Created: time.Now().UTC().Truncate(time.Millisecond), Cluster: status.Cluster, Node: status.Node,
		Release: release.Version(), Revision: view.Revision, Sources: len(view.Sources()),
	}, view.Backup())
}

// Restore replaces the state of the whole cluster, and returns the revision that
// shows it. The change is tried here first, so what would be refused never burdens the log.
func (n *Node) Restore(ctx context.Context, id string, change *catalog.Restore, dryRun bool) (revision uint64, err error) {
	if _, err := change.Try(n.View(), time.Now()); err != nil {
		return 0, err
	}
	if err := n.awaitUnderstanding(ctx, catalog.Command{Change: change}); err != nil {
		return 0, err
	}
	if dryRun {
		return n.View().Revision, nil
	}
	outcome, err := n.write(ctx, id, change)
	if err == nil {
		n.log.Warn("a backup has replaced the stored state", "taken", change.Taken, "revision", outcome.Revision)
	}
	return outcome.Revision, err
}

// awaitUnderstanding refuses a command that some member could not apply. The leader
// checks that too, but one of an earlier release cannot read the command to say so.
func (n *Node) awaitUnderstanding(ctx context.Context, cmd catalog.Command) error {
	view, err := n.Read(ctx, Freshness{Strong: true})
	if err != nil {
		return err
	}
	for patience := time.After(upgradeWait); ; view = n.View() {
		members := n.Status().Members
		i := slices.IndexFunc(members, func(m raftstore.Member) bool { return !view.Understands(m.Name, cmd) })
		if i < 0 {
			return nil
		}
		select {
		case <-view.Superseded():
		case <-patience:
			if view.Announced(members[i].Name) == 0 {
				return refusal.Conflict.Errorf("the node %s has never said which release it runs: start it first, or remove it", members[i].Name)
			}
			return refusal.Conflict.Errorf("the node %s runs a release that is too old for this request: upgrade it first", members[i].Name)
		}
	}
}
