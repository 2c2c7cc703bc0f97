// Command loadtest measures a three-node cluster on loopback: matches while it
// is quiet and while every site refreshes, how soon a push is visible
// everywhere, and memory and restart time. It needs Linux.
//
//	go run ./internal/loadtest -binary bin/gluedex
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/examplegrid"
)

type options struct {
	binary           string
	sites, rate      int
	period, duration time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "bin/gluedex", "the gluedex to run")
	flag.IntVar(&o.sites, "sites", 400, "the size of the grid")
	flag.IntVar(&o.rate, "rate", 300, "matches a second")
	flag.DurationVar(&o.period, "period", 10*time.Second, "how often each site refreshes")
	flag.DurationVar(&o.duration, "duration", 20*time.Second, "how long each phase lasts")
	flag.Parse()
	if o.sites < 1 || o.rate < 1 || o.period <= 0 || o.duration < time.Second {
		log.Fatal("-sites, -rate and -period must be positive, and -duration at least 1s")
	}
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	c, err := startCluster(ctx, o.binary)
	defer c.stop()
	if err != nil {
		return err
	}
	if err := c.load(ctx, o.sites); err != nil {
		return err
	}
	quiet, err := c.matches(ctx, o)
	if err != nil {
		return err
	}
	fmt.Printf("match, quiet       %s\n", quiet)

	var busy, pushes, visible latencies
	phase, phaseCtx := errgroup.WithContext(ctx)
	phase.Go(func() (err error) { busy, err = c.matches(phaseCtx, o); return err })
	phase.Go(func() (err error) { pushes, visible, err = c.refreshes(phaseCtx, o); return err })
	if err := phase.Wait(); err != nil {
		return err
	}
	fmt.Printf("match, refreshing  %s\npush               %s\nreply to visible   %s\n", busy, pushes, visible)

	for _, n := range c.nodes {
		waits, readWaits, err := n.lockWaits(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("%s                 %d MB resident; %d contended locks, %d of them in a read\n", n.name, n.residentMB(), waits, readWaits)
	}
	took, err := c.restart(ctx)
	fmt.Printf("restart            %v after SIGKILL, until ready\n", took.Round(time.Millisecond))
	return err
}

// load pushes the grid, and waits until every node has indexed its text.
func (c *cluster) load(ctx context.Context, sites int) error {
	start := time.Now()
	for i := range sites {
		site := examplegrid.NewSite(i, 0)
		if _, err := c.nodes[i%len(c.nodes)].client.Push(ctx, site.Name, bytes.NewReader(site.LDIF())); err != nil {
			return err
		}
	}
	took := time.Since(start)
	var found wire.Targets
	for _, n := range c.nodes {
		if err := n.await(ctx, "/v1/search?consistency=strong&limit=0", &found); err != nil {
			return err
		}
	}
	fmt.Printf("load               %d sites, %d targets in %v\n", sites, found.Total, took.Round(time.Millisecond))
	return nil
}

// paced starts n tasks at even intervals, whether or not earlier ones have
// ended, so that a stall shows in every task that it delays.
func paced(ctx context.Context, n int, interval time.Duration, task func(ctx context.Context, i int) error) error {
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(1000)
	start := time.Now()
	for i := 0; i < n && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * interval)))
		tasks.Go(func() error { return task(ctx, i) })
	}
	return tasks.Wait()
}

func (c *cluster) matches(ctx context.Context, o options) (latencies, error) {
	took := make(latencies, o.rate*int(o.duration/time.Second))
	return took, paced(ctx, len(took), time.Second/time.Duration(o.rate), func(ctx context.Context, i int) error {
		r := rand.New(rand.NewPCG(uint64(i), 0))
		match := wire.Match{
			Requirements: fmt.Sprintf("node_memory_mb >= %d && max_walltime_s >= %d && waiting_jobs <= %d", r.IntN(300000), r.IntN(200000), r.IntN(400)),
			Rank:         "bench.hs06 * free_slots / (1.0 + waiting_jobs)", VO: "atlas", Limit: new(10), Fields: []string{"id", "site", "host", "queue"},
		}
		start := time.Now()
		_, err := c.nodes[i%len(c.nodes)].reader.Match(ctx, match)
		took[i] = time.Since(start)
		return err
	})
}

func (c *cluster) refreshes(ctx context.Context, o options) (pushes, visible latencies, err error) {
	interval := o.period / time.Duration(o.sites)
	pushes, visible = make(latencies, o.duration/interval), make(latencies, o.duration/interval)
	return pushes, visible, paced(ctx, len(pushes), interval, func(ctx context.Context, i int) error {
		site := examplegrid.NewSite(i%o.sites, 1+i/o.sites)
		body, start := site.LDIF(), time.Now()
		report, err := c.nodes[i%len(c.nodes)].client.Push(ctx, site.Name, bytes.NewReader(body))
		if err != nil {
			return err
		}
		replied := time.Now()
		for _, n := range c.nodes {
			if err := n.await(ctx, fmt.Sprint("/v1/targets?limit=0&min_revision=", report.Revision), nil); err != nil {
				return err
			}
		}
		pushes[i], visible[i] = replied.Sub(start), time.Since(replied)
		return nil
	})
}

type latencies []time.Duration

func (l latencies) String() string {
	if len(l) == 0 {
		return "none"
	}
	sorted := slices.Sorted(slices.Values(l))
	at := func(q float64) time.Duration { return sorted[int(q*float64(len(l)-1))].Round(10 * time.Microsecond) }
	return fmt.Sprintf("median %v, 99th percentile %v, most %v, of %d", at(0.5), at(0.99), at(1), len(l))
}
