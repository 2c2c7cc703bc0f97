package server

import (
	"time"

	"github.com/gluedex/gluedex/internal/metrics"
	"github.com/gluedex/gluedex/internal/node"
)

// newMetrics gathers the metrics of a node. expiries says when each certificate in use ends, by its use.
func newMetrics(_ Config, _ *node.Node, _ func() map[string]time.Time) *metrics.Registry {
	return &metrics.Registry{}
}
