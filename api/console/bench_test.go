//go:build unix

package console_test

import (
	"runtime"
	"syscall"
	"testing"
)

// BenchmarkRequests fails if any request of the console returns more than 200 kB at 4,000 sites.
// The first call is timed apart, since it builds the columns and sums that later ones find.
func BenchmarkRequests(b *testing.B) {
	handler := busyGrid(b, 4000)
	runtime.GC()
	for _, r := range requests {
		b.Run(r.name, func(b *testing.B) {
			start := processorMS(b)
			size, warm := r.answer(b, handler), processorMS(b)
			for b.Loop() {
				r.answer(b, handler)
			}
			b.ReportMetric(float64(size)/1000, "kB")
			b.ReportMetric((processorMS(b)-warm)/float64(b.N), "cpu-ms/op")
			b.ReportMetric(warm-start, "first-cpu-ms")
		})
	}
	b.Run("all files", func(b *testing.B) {
		files, size := fileRequests(b), 0
		for b.Loop() {
			size = 0
			for _, r := range files {
				size += r.answer(b, handler)
			}
		}
		b.ReportMetric(float64(size)/1000, "kB")
	})
}

// processorMS is the time that the process has run for, which a busy machine does not stretch.
func processorMS(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}
