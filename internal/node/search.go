package node

import (
	"context"
	"fmt"
	"time"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index/text"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/refusal"
)

// textWait bounds the wait for the text index and its answer.
const textWait = time.Minute

// Found is the answer to a search for words.
type Found struct {
	text.Result
	Targets []*glue.Target
	// Revision is how far the text index had come. The targets' values may be later.
	Revision uint64
}

// Search finds targets by words. A demand for freshness holds for the text index too.
func (n *Node) Search(ctx context.Context, want Freshness, q string, limit int) (Found, error) {
	view, err := n.Read(ctx, want)
	if err != nil {
		return Found{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, textWait)
	defer cancel()
	if want.Strong {
		want.MinRevision = view.Revision
	}
	state, err := n.text.await(ctx, want.MinRevision, view.Revision)
	if err != nil {
		return Found{}, err
	}
	result, err := state.index.Search(ctx, q, limit)
	if err != nil {
		if refusal.ReasonOf(err) == "" && ctx.Err() == nil {
			n.text.distrust(state.index)
		}
		return Found{}, refusal.Unavailable.Wrap(err)
	}
	if state.revision < view.Revision {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the text index is at revision %d of %d; a strong read waits for it", state.revision, view.Revision))
	}
	return Found{Result: result, Targets: resolve(n.View(), result.Refs), Revision: state.revision}, nil
}

// resolve returns the targets that refs name, less any that have gone since they were indexed.
func resolve(view *catalog.View, refs []text.Ref) []*glue.Target {
	served := map[text.Ref]*glue.Target{}
	listed := map[string]bool{}
	var targets []*glue.Target
	for _, ref := range refs {
		if s := view.Source(ref.Group); s != nil && !listed[s.Name] {
			listed[s.Name] = true
			for t := range view.Served(s) {
				served[text.Ref{Group: s.Name, Key: t.Key()}] = t
			}
		}
		if t := served[ref]; t != nil {
			targets = append(targets, t)
		}
	}
	return targets
}
