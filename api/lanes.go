package api

import (
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/gluedex/gluedex/internal/limits"
)

// lane is a kind of request. Each has its own slots and queue, so a flood of one kind leaves the others alone.
type lane struct {
	name string
	gate *limits.Gate
	// rate is nil for those that must get through to a node in trouble.
	rate *limits.Rate
	// bodies is nil if their sum has no bound, and bodyBytes bounds each.
	bodies    *limits.Pool
	bodyBytes int64
	// silence is how long a body may stall.
	silence time.Duration
}

type lanes struct {
	read, search, watch, write, admin, status lane
}

func newLanes(config limits.Config) lanes {
	// A site's pushes come minutes apart, but a whole grid may be loaded in one go.
	readRate, writeRate := limits.NewRate(config.ReadRate, 2*time.Second), limits.NewRate(config.WriteRate, 5*time.Second)
	// A search may wait for the text index, and a write for the disks of a quorum, so they have more slots than cores.
	waiting := func(patience time.Duration) *limits.Gate {
		slots := max(32, 2*runtime.GOMAXPROCS(0))
		return limits.NewGate(limits.Room{Slots: slots, Share: slots / 2, Queue: 1024, Patience: patience})
	}
	return lanes{
		read: lane{
			name: "read", gate: limits.NewGate(limits.WorkRoom()), rate: readRate, silence: 10 * time.Second,
			bodies: &limits.Pool{Bytes: 128 << 20, Small: maxRequestBytes}, bodyBytes: config.BodyBytes,
		},
		search: lane{name: "search", gate: waiting(3 * time.Second), rate: readRate},
		watch:  lane{name: "watch", gate: limits.NewGate(limits.Room{Slots: config.Watches, Share: (config.Watches + 1) / 2}), rate: readRate},
		write: lane{
			name: "write", gate: waiting(30 * time.Second), rate: writeRate, silence: time.Minute,
			bodies: &limits.Pool{Bytes: min(config.BodyBytes, 256<<20), Reserve: 64 << 20, Small: 4 << 20}, bodyBytes: config.BodyBytes,
		},
		admin:  lane{name: "admin", gate: waiting(30 * time.Second), silence: time.Minute, bodyBytes: math.MaxInt64},
		status: lane{name: "status", gate: waiting(10 * time.Second)},
	}
}

func (l *lanes) all() []*lane {
	return []*lane{&l.read, &l.search, &l.watch, &l.write, &l.admin, &l.status}
}

// of returns the lane of a route, or nil for a probe, which never waits.
func (l *lanes) of(r *route) *lane {
	switch {
	case r.path == "/metrics", r.access == reads && strings.HasPrefix(r.path, "/v1/cluster"):
		return &l.status
	case r.path == "/v1/search", r.path == noRoute.path:
		return &l.search
	case r.access == probes:
		return nil
	case r.access == adminReads, r.access == adminWrites:
		return &l.admin
	case r.access.isWrite():
		return &l.write
	case r.path == "/v1/watch":
		return &l.watch
	}
	return &l.read
}
