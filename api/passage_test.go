package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gluedex/gluedex/internal/limits"
	"github.com/gluedex/gluedex/internal/metrics"
	"github.com/gluedex/gluedex/internal/node"
	"github.com/gluedex/gluedex/internal/refusal"
)

// bareServer has limits and meters, for routes that a test makes up.
func bareServer(t testing.TB) *server {
	n, err := node.Open(node.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Close() })
	<-n.Ready()
	config := Config{Node: n, Logger: slog.New(slog.DiscardHandler), Metrics: metrics.New(), Limits: limits.Config{ReadRate: 1e9}}
	return &server{Config: config, limiter: newLimiter(config), meters: newMeters(config)}
}

// listenTo serves one made-up read, and returns its URL.
func listenTo(t *testing.T, s *server, handle func(*server, *call) error) string {
	r := &route{path: "/test", access: reads, handle: handle}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		c := &call{w: w, r: request, route: r, started: time.Now()}
		if err := s.withinLimits(c); err != nil {
			s.fail(c, err)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

// emptyRead returns what limits and metrics add to every read.
func emptyRead(t testing.TB) func() {
	s, w := bareServer(t), httptest.NewRecorder()
	w.Header().Set("Content-Length", "0")
	r := routes[0]
	r.handle = func(_ *server, c *call) error { _, err := c.w.Write(nil); return err }
	s.meters.byRoute[&r] = s.meters.byRoute[&routes[0]]
	c := &call{w: w, r: httptest.NewRequest(http.MethodGet, r.path, nil), route: &r}
	return func() {
		c.started = time.Now()
		if err := s.withinLimits(c); err != nil {
			t.Fatal(err)
		}
		s.meters.record(c)
	}
}

func TestLimitsAndMetricsAllocateNothing(t *testing.T) {
	if allocations := testing.AllocsPerRun(1000, emptyRead(t)); allocations != 0 {
		t.Errorf("they add %v allocations to a read", allocations)
	}
}

func BenchmarkLimitsAndMetrics(b *testing.B) {
	read := emptyRead(b)
	for b.Loop() {
		read()
	}
}

func TestBodyThatStallsOrTricklesIsRefused(t *testing.T) {
	t.Parallel()
	s := bareServer(t)
	s.limiter.read.silence = 100 * time.Millisecond
	url := listenTo(t, s, func(_ *server, c *call) error { _, _, err := c.readAll(maxRequestBytes); return err })
	for _, pause := range []time.Duration{20 * time.Millisecond, time.Hour} {
		body, sender := io.Pipe()
		go func() {
			for _, err := sender.Write([]byte(" ")); err == nil; _, err = sender.Write([]byte(" ")) {
				select {
				case <-time.After(pause):
				case <-t.Context().Done():
					sender.Close()
				}
			}
		}()
		resp, err := http.Post(url, "", body)
		if err != nil {
			t.Fatal(err)
		}
		reply, _ := io.ReadAll(resp.Body)
		if resp.Body.Close(); resp.StatusCode != http.StatusUnprocessableEntity || !strings.Contains(string(reply), "too slowly") {
			t.Errorf("a byte each %v gives %d %s", pause, resp.StatusCode, reply)
		}
	}
}

func TestSlowReadersHoldNoSlotAndAreBounded(t *testing.T) {
	t.Parallel()
	const readers = 3
	s := bareServer(t)
	s.limiter.read.gate = limits.NewGate(limits.Room{Slots: 1, Share: 1, Queue: 10, Patience: time.Minute})
	s.limiter.long = limits.NewGate(limits.Room{Slots: readers, Share: 2 * readers})
	url := listenTo(t, s, func(_ *server, c *call) error {
		out := c.stream(http.StatusOK, jsonType)
		for c.r.URL.RawQuery == "endless" && out.next() {
			out.buf = append(out.buf, make([]byte, flushBytes)...)
		}
		out.close()
		return nil
	})
	get := func(query string, want int) {
		t.Helper()
		request, _ := http.NewRequest(http.MethodGet, url+"?"+query, nil)
		request.Header.Set("Accept-Encoding", "identity")
		resp, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if t.Cleanup(func() { resp.Body.Close() }); resp.StatusCode != want {
			t.Errorf("%s gives %d, want %d", query, resp.StatusCode, want)
		}
	}
	for range readers {
		get("endless", http.StatusOK)
	}
	get("endless", http.StatusServiceUnavailable)
	get("short", http.StatusOK)
}

// timedRead runs a made-up read of entries, on the clock of a synctest bubble.
func timedRead(s *server, handle func(*server, *call) error) (*httptest.ResponseRecorder, error) {
	w := httptest.NewRecorder()
	return w, s.withinLimits(&call{
		w: w, r: httptest.NewRequest(http.MethodGet, "/", nil), params: params{{"filter", "(a=b)"}},
		route: &route{path: "/v1/entries", access: reads, handle: handle}, started: time.Now(),
	})
}

func TestFilterThatRunsOutOfTimeGivesNoPartialAnswer(t *testing.T) {
	t.Parallel()
	s := bareServer(t)
	s.limiter.read.rate, s.limiter.slow = limits.NewRate(1, 200*365*24*time.Hour), limits.NewRate(1, 100*365*24*time.Hour)
	synctest.Test(t, func(t *testing.T) {
		w, err := timedRead(s, func(_ *server, c *call) error {
			<-c.r.Context().Done()
			return c.reply("some entries")
		})
		if refusal.ReasonOf(err) != refusal.Unusable || w.Body.Len() > 0 {
			t.Errorf("before the reply began: %v, and %q", err, w.Body)
		}
		w, _ = timedRead(s, func(_ *server, c *call) error {
			fmt.Fprintf(c.w, "[%*s", pieceBytes, "")
			<-c.r.Context().Done()
			fmt.Fprint(c.w, "]")
			return nil
		})
		if got := strings.TrimSpace(w.Body.String()); got != "[" {
			t.Errorf("after the reply began: %q", got)
		}
		_, err = timedRead(s, func(_ *server, c *call) error {
			for range 100 {
				time.Sleep(queryTime / 50)
				_, _ = c.w.Write(make([]byte, 512<<10))
			}
			return c.r.Context().Err()
		})
		if errors.Is(err, context.Canceled) {
			t.Error("a long reply that kept coming was stopped")
		}
	})
}

func TestSlowReadsUseUpAnAllowance(t *testing.T) {
	t.Parallel()
	s := bareServer(t)
	read := func(took time.Duration) error {
		c := &call{w: httptest.NewRecorder(), r: httptest.NewRequest(http.MethodGet, "/", nil), started: time.Now()}
		c.route = &route{access: reads, handle: func(_ *server, c *call) error {
			p := c.w.(*passage)
			p.working = p.working.Add(-took)
			return nil
		}}
		return s.withinLimits(c)
	}
	for range 5 {
		if err := read(time.Minute); err != nil {
			t.Fatal(err)
		}
	}
	if err := read(0); err != nil {
		t.Fatalf("within the allowance: %v", err)
	}
	for i := 0; refusal.ReasonOf(read(time.Minute)) != refusal.TooMany; i++ {
		if i == 20 {
			t.Fatal("slow reads have no end")
		}
	}
}
