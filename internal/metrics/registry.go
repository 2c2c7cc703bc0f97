// Package metrics gathers what a node tells Prometheus.
package metrics

// Registry holds the metrics of one node.
type Registry struct{}
