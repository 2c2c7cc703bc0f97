package node

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/raftstore"
)

// writeWait bounds the wait for a leader and a quorum. It covers several
// elections, and grows by writeWaitPerMB for a large command.
const (
	writeWait      = 15 * time.Second
	writeWaitPerMB = 10 * time.Second
)

// write has the leader commit a change, and returns once this node shows it.
// Writes with the same id count once; with an empty id, this write gets its own.
func (n *Node) write(ctx context.Context, id string, change catalog.Change) (catalog.Outcome, error) {
	if id == "" {
		id = rand.Text()
	}
	var outcome catalog.Outcome
	request, err := catalog.Command{ID: id, Change: change}.Encode()
	if err != nil {
		return outcome, err
	}
	ctx, cancel := context.WithTimeout(ctx, writeWait+time.Duration(len(request)>>20)*writeWaitPerMB)
	defer cancel()
	reply, err := n.store.Call(ctx, request)
	if errors.Is(err, raftstore.ErrUnavailable) || err != nil && ctx.Err() != nil {
		return outcome, refusal.Unavailable.Errorf("the write was not confirmed, and may or may not have been made: %v", err)
	} else if err != nil {
		return outcome, err
	}
	if err := json.Unmarshal(reply, &outcome); err != nil || outcome.Refusal == nil {
		return outcome, err
	}
	return outcome, outcome.Refusal
}

// lead runs on the leader for each write, whichever node took it.
func (n *Node) lead(ctx context.Context, request []byte) ([]byte, error) {
	<-n.opened
	cmd, err := catalog.Decode(request)
	if err != nil {
		return nil, err
	}
	view := n.View()
	for _, member := range n.Status().Members {
		if !view.Understands(member.Name, cmd) {
			return json.Marshal(catalog.Outcome{Revision: view.Revision, Refusal: &refusal.Error{
				Reason: refusal.Conflict, Message: "the node " + member.Name + " runs a release that is too old for this request: upgrade it first",
			}})
		}
	}
	cmd.Time = time.Now()
	stamped, err := cmd.Encode()
	if err != nil {
		return nil, err
	}
	return n.store.Propose(ctx, stamped)
}
