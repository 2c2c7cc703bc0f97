package node

import (
	"context"
	"runtime/debug"

	"github.com/gluedex/gluedex/internal/broker"
	"github.com/gluedex/gluedex/internal/catalog"
)

// settler uses a pause in the pushes to ready the node for reads.
type settler struct {
	ldap  bool
	swept int // the entries that there were when memory was last given back
}

// sweptAfter is the least growth, in entries, whose garbage is worth a collection of its own.
const sweptAfter = 1000

func (s *settler) settle(ctx context.Context, view *catalog.View) {
	broker.Prepare(ctx, view)
	interrupted := func() bool {
		select {
		case <-view.Superseded():
			return true
		default:
			return ctx.Err() != nil
		}
	}
	if s.ldap {
		view.Directory.Prepare(interrupted)
	}
	// A load leaves more garbage than the grid takes up, which the runtime would keep for minutes.
	if entries, _ := view.Directory.Summary(); entries > s.swept+max(sweptAfter, s.swept/100) && !interrupted() {
		debug.FreeOSMemory()
		s.swept = entries
	}
}
