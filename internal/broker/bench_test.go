package broker_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gluedex/gluedex/internal/broker"
	"github.com/gluedex/gluedex/internal/examplegrid"
	"github.com/gluedex/gluedex/internal/experience"
	"github.com/gluedex/gluedex/internal/job"
	"github.com/gluedex/gluedex/internal/reputation"
	"github.com/gluedex/gluedex/internal/shared"
)

const (
	benchSites  = 400
	benchFilter = `node_memory_mb >= 64000 && max_walltime_s >= 86400 && bench.hs06 > 12`
	benchRank   = "bench.hs06 * free_slots / (1.0 + waiting_jobs)"
)

func BenchmarkExampleGrid(b *testing.B) { benchmarkPolicies(b, exampleWorld(b, benchSites)) }

func BenchmarkMkgrid(b *testing.B) {
	dir := b.TempDir()
	if out, err := exec.CommandContext(b.Context(), shared.Path(b, "tools/mkgrid"), "--sites", fmt.Sprint(benchSites), dir).CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "sites", "*.ldif"))
	w := newWorld(b)
	for _, path := range paths {
		ldif, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		w.push(filepath.Base(path), bytes.NewReader(ldif))
	}
	benchmarkPolicies(b, w)
}

func exampleWorld(t testing.TB, sites int) *world {
	w := newWorld(t)
	for i := range sites {
		site := examplegrid.NewSite(i, 0)
		w.push(site.Name, bytes.NewReader(site.LDIF()))
	}
	return w
}

// learn gives every queue a history of waits, run times and failures, and every site a link from se.example.org.
func (w *world) learn() {
	random, seen := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	for _, hit := range w.list().Hits {
		t := hit.Target
		if seen[t.QueueKey()] {
			continue
		}
		seen[t.QueueKey()] = true
		w.state.Observe(experience.Transfer{From: "se.example.org", To: experience.End(t.Site()), Rate: 1 + 100*random.Float64()}, w.now, &w.rules.Learning)
		typical := 3000 * random.ExpFloat64()
		for range 12 {
			event := []reputation.Event{reputation.Succeeded, reputation.Failed}[random.IntN(12)/11]
			w.report(t, event, experience.Outcome{WaitS: new(typical * random.ExpFloat64()), RunS: 1000 + 2000*random.Float64(), Application: "blast"})
		}
	}
}

func benchJob() *job.Job {
	return &job.Job{
		Runtimes: []job.Runtime{{Benchmark: "hs06", Score: 10, Seconds: 3600}}, Application: "blast",
		StageIn: []job.Data{{SizeMB: 5000, At: []string{"se.example.org"}}}, StageOut: []job.Data{{SizeMB: 100, At: []string{"se.example.org"}}},
	}
}

// benchmarkPolicies times each policy beside a plain ranked match, with no history and with all of it.
func benchmarkPolicies(b *testing.B, w *world) {
	for _, history := range []string{"new", "learnt"} {
		if history == "learnt" {
			w.learn()
		}
		for _, filter := range []struct{ name, vo, text string }{{"narrow", "atlas", benchFilter}, {"all", "", ""}} {
			base := broker.Request{Requirements: filter.text, VO: filter.vo, Limit: 10, Now: w.now}
			for _, policy := range []string{"", "ttd", "ttd+reputation"} {
				r := base
				if r.Policy = policy; policy == "" {
					r.Rank = benchRank
				} else if r.Job = benchJob(); policy != "ttd" {
					r.Run = runName
				}
				b.Run(fmt.Sprint(history, "/", filter.name, "/match/", cmp.Or(policy, "plain")), func(b *testing.B) {
					var answer broker.Answer
					for b.Loop() {
						answer = w.match(r)
					}
					b.ReportMetric(float64(answer.Total), "matches")
				})
			}
			for _, policy := range []string{"ttd", "reputation", "ttd+reputation"} {
				r := base
				r.Policy, r.Job, r.Run = policy, benchJob(), runName
				b.Run(fmt.Sprint(history, "/", filter.name, "/place10000/", policy), func(b *testing.B) {
					var placed broker.Placement
					for b.Loop() {
						placed = w.place(r, 10_000)
					}
					b.ReportMetric(float64(len(placed.Jobs)), "placed")
				})
			}
		}
	}
}
