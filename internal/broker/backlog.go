package broker

import "math"

// unseen counts the run's jobs that a queue has gained since its site published. Without
// them, every job until the next push would go to the same few free slots.
func (c *contest) unseen(each candidate) float64 {
	if !c.reputed || c.standing(each).InFlight == 0 {
		return 0
	}
	return float64(c.run.GainSince(each.queue().key, each.target.Pushed))
}

// ahead returns the slots that a cluster must work off before a job that follows so many like it.
func (c *contest) ahead(each candidate, jobs float64) float64 {
	return max(0, (jobs+1)*c.slots-max(c.slots, orZero(each.row.free)))
}

// delayPerSlot returns the seconds by which one slot's work ahead of a job delays it.
func (c *contest) delayPerSlot(each candidate, run float64) float64 {
	if math.IsNaN(run) {
		run = c.typicalJob
	}
	return run / each.row.capacity()
}
