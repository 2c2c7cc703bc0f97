package broker

import (
	"context"
	"math"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index"
	"github.com/gluedex/gluedex/internal/refusal"
)

// Advice says whether a job that waits should move.
type Advice struct {
	Move bool
	// To is the best target on another queue, or nil.
	To *glue.Target
	// Saves is the seconds that a move there would gain, which may be negative, or NaN.
	Saves  float64
	Reason string
}

// advise compares what is left where the job is, with its input in place, to starting again elsewhere.
func advise(ctx context.Context, grid Grid, r *Request, q index.Query, elsewhere predictive) (*Advice, error) {
	here := Find(ctx, grid, r.Job.Current.Target)
	// A target that has gone is still known if an outcome has named it.
	past, known := grid.Experience().Places.Get(strings.ToLower(strings.TrimSpace(r.Job.Current.Target)))
	ownQueue := past.Key
	if here != nil {
		ownQueue = here.QueueKey()
	} else if !known {
		return nil, refusal.Unusable.Errorf("job.current.target: there is no target with the id %.100q", r.Job.Current.Target)
	}
	c, err := elsewhere.contest(grid, r)
	if err != nil {
		return nil, err
	}
	best := entrant{cost: unbeaten}
	err = c.enter(ctx, grid, q, func(e entrant) cost {
		if e.queue().key != ownQueue && (best.target == nil || compareEntrants(e, best) < 0) {
			best = e
		}
		return best.cost
	})
	a := &Advice{To: best.target, Saves: math.NaN()}
	switch {
	case best.target == nil:
		a.Reason = "no other queue would take the job"
	case here == nil:
		a.Move, a.Reason = true, "the job's target is no longer published"
	case !here.Serving() || here.InDowntime(r.Now):
		a.Move, a.Reason = true, "the job's target is stale, critical, in downtime or not in production"
	default:
		if stay := c.delivery(c.candidateOf(here)); stay.Walltime > numberOf(maxWalltimeField, here) {
			a.Move, a.Reason = true, "the job would pass the walltime limit of its target"
		} else {
			c.weighMove(a, stay, c.delivery(best.candidate))
		}
	}
	return a, err
}

func (p *predictor) weighMove(a *Advice, stay, move Delivery) {
	// A job that is overdue is not about to start: it is taken to wait as long again as it is late.
	if stay.StageIn = 0; stay.WaitOrigin != Reserved {
		stay.Wait = math.Abs(stay.Wait - p.job.Current.WaitedS)
	}
	if math.IsNaN(stay.Run) && math.IsNaN(move.Run) {
		stay.Run, move.Run = 0, 0 // nothing tells the machines apart
	}
	switch a.Saves = stay.Total() - move.Total(); {
	case math.IsNaN(a.Saves):
		a.Reason = "a wait or a run time is unknown, so the two cannot be compared"
	case a.Saves <= 0:
		a.Reason = "no other queue would deliver sooner"
	case a.Saves < max(p.rules.MoveMargin.Seconds(), p.rules.MoveShare*stay.Total()):
		a.Reason = "a move would save too little to be worth it"
	default:
		a.Move, a.Reason = true, "another queue would deliver sooner, even after staging again"
	}
}
