package node

import "context"

// BenchmarkConfig says how results are kept.
type BenchmarkConfig struct{}

func (n *Node) ageBenchmarks(context.Context) {}
