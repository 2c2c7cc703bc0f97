package forecast

import (
	"slices"
	"time"
)

// keptTimings is how many run times a correction rests on. It decides what is stored, so it must not change.
const keptTimings = 16

// Timing is how long one job ran.
type Timing struct {
	Seconds float64 `json:"seconds"`
	// Estimate is what benchmarks predicted for that job there, or 0 if it was not reported.
	Estimate float64 `json:"estimate,omitempty"`
	// Scores are the machine's. They stand in for a missing Estimate, where timings of several machines are mixed.
	Scores []Score `json:"scores,omitempty"`
	At     int64   `json:"at"`
}

// Score is a machine's result in one benchmark.
type Score struct {
	Name          string  `json:"name"`
	Value         float64 `json:"value"`
	LowerIsBetter bool    `json:"lower_is_better,omitempty"`
}

// Timings are the latest run times of one application, oldest first. They never change.
type Timings []Timing

// With returns the timings after one more.
func (ts Timings) With(t Timing) Timings {
	return slices.Concat(ts[max(0, len(ts)-keptTimings+1):], Timings{t})
}

// Weight is the room that the timings take, in numbers.
func (ts Timings) Weight() (weight int) {
	for _, t := range ts {
		weight += 1 + len(t.Scores)
	}
	return weight
}

// Since returns the timings from a time on.
func (ts Timings) Since(since time.Time) Timings {
	for len(ts) > 0 && ts[0].At < since.Unix() {
		ts = ts[1:]
	}
	return ts
}

// Seconds returns the mean and the longest run time. There must be one.
func (ts Timings) Seconds() (mean, longest float64) {
	for _, t := range ts {
		mean, longest = mean+t.Seconds, max(longest, t.Seconds)
	}
	return mean / float64(len(ts)), longest
}

// Correction is what an estimate must be multiplied by.
type Correction struct {
	Mean, Highest float64
}

// Uncorrected leaves an estimate as it is.
var Uncorrected = Correction{1, 1}

// Correct returns the ratio of run times to their estimates. The prior counts as one
// timing, so that a single odd job does not decide. A timing with no estimate of its own
// is compared with what estimate returns for it, unless that is NaN.
func (ts Timings) Correct(prior Correction, estimate func(*Timing) float64) Correction {
	sum, n, highest := prior.Mean, 1.0, 0.0
	for i := range ts {
		expected := ts[i].Estimate
		if expected == 0 {
			expected = estimate(&ts[i])
		}
		if expected > 0 {
			ratio := ts[i].Seconds / expected
			sum, n, highest = sum+ratio, n+1, max(highest, ratio)
		}
	}
	if n == 1 {
		return prior
	}
	return Correction{sum / n, max(highest, sum/n)}
}
