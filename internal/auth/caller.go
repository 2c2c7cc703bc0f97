// Package auth says who a caller is, and what it may do.
package auth

// Caller is who sent a request.
type Caller struct {
	// Name is empty for a caller without credentials.
	Name string
}
