// Package limits bounds what callers can ask of a node.
package limits

// Config holds the limits. Zero means the default.
type Config struct{}
