// Package stats sums up samples: means with confidence intervals, and percentiles.
package stats

import "math"

// Estimate is the mean of independent runs.
type Estimate struct {
	Mean float64
	// Margin is half the width of the 95 % confidence interval. One run gives none.
	Margin float64
	Runs   int
}

// Of returns the estimate from one or more runs, by Student's t.
func Of(runs []float64) Estimate {
	e := Estimate{Mean: Mean(runs), Runs: len(runs)}
	if e.Runs > 1 {
		squares := 0.0
		for _, x := range runs {
			squares += (x - e.Mean) * (x - e.Mean)
		}
		e.Margin = student(e.Runs-1) * math.Sqrt(squares/float64(e.Runs-1)/float64(e.Runs))
	}
	return e
}

// Mean returns the mean of one or more values.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, x := range values {
		sum += x
	}
	return sum / float64(len(values))
}

// Percentile returns the least of the sorted values that this share of them do not exceed.
func Percentile(sorted []float64, share float64) float64 {
	return sorted[max(0, int(math.Ceil(share*float64(len(sorted))))-1)]
}

// student returns the 97.5th percentile of Student's t. Past the table, the
// Cornish-Fisher expansion is right to three places.
func student(freedom int) float64 {
	table := [...]float64{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228}
	if freedom <= len(table) {
		return table[freedom-1]
	}
	n := float64(freedom)
	return 1.95996 + 2.37227/n + 2.8225/(n*n) + 2.5558/(n*n*n)
}
