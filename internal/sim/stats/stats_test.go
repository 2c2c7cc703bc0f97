package stats

import (
	"math"
	"testing"
)

func TestIntervalsAndPercentiles(t *testing.T) {
	if e := Of([]float64{1, 2, 3, 4, 5}); e.Mean != 3 || math.Abs(e.Margin-1.963) > 0.001 {
		t.Errorf("got %+v", e)
	}
	if e := Of([]float64{7}); e != (Estimate{Mean: 7, Runs: 1}) {
		t.Errorf("got %+v", e)
	}
	for freedom, want := range map[int]float64{11: 2.201, 30: 2.042, 999: 1.962} {
		if got := student(freedom); math.Abs(got-want) > 0.001 {
			t.Errorf("t(%d) = %v, want %v", freedom, got, want)
		}
	}
	if sorted := []float64{1, 2, 3, 4}; Percentile(sorted, 0.5) != 2 || Percentile(sorted, 0.95) != 4 {
		t.Error("a percentile is off")
	}
}
