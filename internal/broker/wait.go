package broker

import (
	"math"
	"slices"

	"github.com/gluedex/gluedex/internal/forecast"
)

// wait returns the time from the end of staging to the job's start, by the first means that applies.
func (p *predictor) wait(c candidate) (float64, Origin) {
	if p.reservedOnIDs != nil && slices.Contains(p.reservedOnIDs, c.target.ID()) {
		return max(0, p.reservedFrom.Sub(p.now).Seconds()-p.staging(c)[0].seconds), Reserved
	}
	if waits := p.history(c); waits.Has(p.rules.MinWaits, p.recent) {
		return waits.Forecast().Value, History
	}
	if !math.IsNaN(c.row.publishedWait) {
		return c.row.publishedWait, Published
	}
	if wait := p.waitByLoad(c.row); !math.IsNaN(wait) {
		return wait, Load
	}
	return math.NaN(), ""
}

func (p *predictor) history(c candidate) *forecast.Series {
	waits, missing := p.histories.at(c.sheet.queues, c.row.queue)
	if missing {
		*waits, _ = p.state.Waits.Get(c.queue().key)
	}
	return *waits
}

// waitByLoad takes the running jobs to end at an even pace, each making room for one that waits.
func (p *predictor) waitByLoad(r *sheetRow) float64 {
	lacking := 0.0
	if r.free < p.slots {
		lacking = p.slots - r.free
	}
	if math.IsNaN(r.waiting) && r.free >= p.slots {
		return 0
	}
	pace := r.running
	if math.IsNaN(pace) {
		pace = r.capacity()
	}
	return (r.waiting + lacking) / max(1, pace) * p.rules.TypicalJob.Seconds()
}

// capacity returns the cluster's slots, or else the most that it is known to have.
func (r *sheetRow) capacity() float64 {
	if r.slots > 0 {
		return r.slots
	}
	return max(1, orZero(r.running)+orZero(r.free))
}

func orZero(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}

func (p *predictor) waitBound(c candidate, wait float64, origin Origin) float64 {
	if origin == Reserved {
		return wait
	}
	if bound, known := p.history(c).Bound(p.horizon, p.rules.WaitBound); known {
		return max(bound, orZero(wait))
	}
	return math.NaN()
}
