package broker

import (
	"context"

	"github.com/gluedex/gluedex/index"
	"github.com/gluedex/gluedex/query"
)

// usualFields are those that most requests name.
var usualFields = []string{
	"vos", "status", "software", "platform", "node_cores", "node_memory_mb", "max_memory_mb", "max_walltime_s",
	"bench.hs06", "free_slots", "waiting_jobs", "waiting_per_running", "estimated_wait_s",
}

// Prepare has the index build the columns of the usual fields where it lacks
// them, so that the first requests after a load do not have to.
func Prepare(ctx context.Context, grid Grid) {
	anyUnknown := &query.Expr{Op: query.OpOr}
	for _, name := range usualFields {
		anyUnknown.Args = append(anyUnknown.Args, &query.Expr{Op: query.OpCall, Name: "isundefined", Args: []*query.Expr{fieldExpr(name)}})
	}
	_, _ = grid.Targets().Search(ctx, index.Query{Where: anyUnknown}) // the answer is of no use
}
