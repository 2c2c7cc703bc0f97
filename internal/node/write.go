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

// A write gives up after leaderWait without a leader, which covers several
// elections. With one, it may queue for up to writeWait behind a whole top BDII.
const (
	leaderWait = 10 * time.Second
	writeWait  = 5 * time.Minute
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
	ctx, cancel := context.WithTimeout(ctx, writeWait)
	defer cancel()
	defer time.AfterFunc(time.Second, func() { n.cancelIfLeaderless(ctx, cancel) }).Stop()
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

func (n *Node) cancelIfLeaderless(ctx context.Context, cancel context.CancelFunc) {
	const step = leaderWait / 40
	for without := time.Duration(0); without < leaderWait && sleep(ctx, step); {
		if n.Status().Leader == "" {
			without += step
		}
	}
	cancel()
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
