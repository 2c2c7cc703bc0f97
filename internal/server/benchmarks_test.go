package server_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gluedex/gluedex/client"
	"github.com/gluedex/gluedex/internal/server"
	"github.com/gluedex/gluedex/internal/server/servertest"
)

func TestBenchmarkResultsAgeOut(t *testing.T) {
	var config server.Config
	config.Benchmarks.MaxAge = 200 * time.Millisecond
	s := servertest.Start(t, config)
	s.PushExamples(t, 1)
	sources, err := s.Client.Sources(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	site := client.BenchmarkOptions{Hardware: client.Hardware{Site: sources.Sources[0].Sites[0]}}
	if _, err := s.Client.PushBenchmarks(t.Context(), strings.NewReader(`{"name": "hpl", "value": 900}`), site); err != nil {
		t.Fatal(err)
	}
	servertest.Eventually(t, "the result has aged out", func() bool {
		history, err := s.Client.Benchmarks(t.Context(), client.BenchmarkQuery{})
		return err == nil && history.Total == 0
	})
}
