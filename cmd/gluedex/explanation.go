package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/table"
)

// printExplanation prints the scores behind each rank, and where the other targets went.
func (o *output) printExplanation(cmd *cobra.Command, reply *wire.Targets) error {
	scores := &table.Table{Header: []string{"row", "benchmark", "score", "origin", "best", "weight", "factor"}}
	for i, target := range reply.Targets {
		parts, _ := target["rank_parts"].([]any)
		for _, part := range parts {
			p, _ := part.(map[string]any)
			scores.Add(i+1, p["benchmark"], p["score"], p["origin"], p["best"], p["weight"], p["factor"])
		}
	}

	x := reply.Explain
	clauses := &table.Table{Header: []string{"passed", "left", "clause"}}
	clauses.Add(x.Serving, x.Serving, fmt.Sprintf("(takes jobs now, of %s)", count(x.Targets, "target")))
	if x.Usable != x.Serving {
		clauses.Add(x.Usable, x.Usable, "(admits the job's VO)")
	}
	for _, clause := range x.Clauses {
		clauses.Add(clause.Passed, clause.Left, clause.Clause)
	}
	err := errors.Join(o.printMore(cmd, scores), o.printMore(cmd, clauses))
	remark(cmd, "%s", x.Summary)
	for i := 1; i < len(x.Relaxations); i++ { // the summary has the first
		remark(cmd, "%s", x.Relaxations[i].Summary)
	}
	return err
}
