package broker

import (
	"context"
	"fmt"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index"
	"github.com/gluedex/gluedex/query"
)

// Explanation says where the targets of a match went.
type Explanation struct {
	// Targets counts them all. Of these, Serving take jobs now, and of those Usable admit the job's VO.
	Targets, Serving, Usable int
	Clauses                  []Clause
	// Summary names, in a sentence, what left the match empty or narrowed it most.
	Summary string
}

// Clause is one operand of the requirements' top-level &&, with what it does to the usable targets.
type Clause struct {
	Text string
	index.Tally
}

func explain(ctx context.Context, grid Grid, q index.Query, requirements string) (*Explanation, error) {
	x := &Explanation{Targets: grid.Targets().Len()}
	var bound []*query.Expr
	if q.Where != nil {
		written, err := query.Parse(requirements)
		if err != nil {
			return nil, err
		}
		for _, clause := range conjuncts(nil, written) {
			e, err := bind(grid, clause)
			if err != nil {
				return nil, err
			}
			bound, x.Clauses = append(bound, e), append(x.Clauses, Clause{Text: clause.String()})
		}
	}

	var tallies []index.Tally
	var err error
	if x.Usable, tallies, err = grid.Targets().Explain(ctx, q, bound); err != nil {
		return nil, err
	}
	for i, tally := range tallies {
		x.Clauses[i].Tally = tally
	}
	vo := q.Identity.VO()
	q.Identity = glue.Identity{}
	if x.Serving, _, err = grid.Targets().Explain(ctx, q, nil); err != nil {
		return nil, err
	}
	x.Summary = x.summarise(vo)
	return x, nil
}

func conjuncts(list []*query.Expr, e *query.Expr) []*query.Expr {
	if e.Op != query.OpAnd {
		return append(list, e)
	}
	for _, arg := range e.Args {
		list = conjuncts(list, arg)
	}
	return list
}

func (x *Explanation) summarise(vo string) string {
	switch {
	case x.Targets == 0:
		return "No source has pushed any target."
	case x.Serving == 0:
		return "No target takes jobs now: each is stale, critical, in downtime or not in production."
	case x.Usable == 0:
		return fmt.Sprintf("No target that takes jobs now admits this job of the VO %s.", vo)
	case len(x.Clauses) == 0:
		return "There are no requirements, so every usable target matches."
	}
	var hopeless []string
	narrowest := x.Clauses[0]
	for _, c := range x.Clauses {
		if c.Passed == 0 {
			hopeless = append(hopeless, c.Text)
		}
		if c.Passed < narrowest.Passed {
			narrowest = c
		}
	}
	if hopeless != nil {
		return fmt.Sprintf("No usable target has %s.", strings.Join(hopeless, ", and none has "))
	}
	for _, c := range x.Clauses {
		if c.Left == 0 {
			return fmt.Sprintf("Each clause holds somewhere, but %s holds on none of the targets that pass the clauses before it.", c.Text)
		}
	}
	return fmt.Sprintf("The narrowest clause is %s, which passes %d of %d usable targets.", narrowest.Text, narrowest.Passed, x.Usable)
}
