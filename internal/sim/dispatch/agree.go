package dispatch

import (
	"context"
	"math"
	"slices"

	"github.com/gluedex/gluedex/internal/admission"
	"github.com/gluedex/gluedex/internal/broker"
)

// agree asks for an agreement for each job that has a deadline. Without
// reservations, guaranteed jobs are admitted as best-effort ones are.
func agree(reservations bool) func(*Dispatcher, *Job, broker.Request) (Placement, error) {
	return func(d *Dispatcher, j *Job, r broker.Request) (Placement, error) {
		if j.Deadline.IsZero() {
			r.Policy = "ttd"
			return first(d, j, r)
		}
		deliveries, err := broker.Predict(context.Background(), &d.grid, r)
		if err != nil {
			return Placement{}, err
		}
		var all, untried []admission.Candidate
		for _, p := range deliveries {
			if !math.IsNaN(p.Total()) {
				c := admission.Candidate{Target: p.Target, StageIn: p.StageIn, Wait: p.Wait, Run: p.Run, StageOut: p.StageOut, Walltime: p.Walltime}
				if all = append(all, c); !slices.Contains(j.FailedAt, d.numbers[p.Target.Key()]) {
					untried = append(untried, c)
				}
			}
		}
		if untried == nil {
			untried = all
		}
		terms := admission.Terms{Class: admission.Class{Guaranteed: reservations && j.Guaranteed, Margin: admission.DefaultMargin}, Slots: j.Slots, Deadline: j.Deadline}
		offer, found := admission.Decide(admission.NewSurvey(d.index), &d.calendar, untried, terms, r.Now)
		switch {
		case j.Attempt == 0 && !offer.Admitted:
			return Placement{Verdict: Refuse}, nil
		case !found:
			return Placement{Verdict: Unmatched}, nil
		}
		// A job that was admitted and has failed is run again even if it will be late.
		chosen := deliveries[slices.IndexFunc(deliveries, func(p broker.Delivery) bool { return p.Target == offer.Target })]
		if terms.Guaranteed {
			d.calendar.Add(offer.Booking)
		}
		return Placement{Site: d.numbers[offer.Target.Key()], Reserved: terms.Guaranteed, Booking: offer.Booking, estimate: knownOrZero(chosen.Estimate)}, nil
	}
}
