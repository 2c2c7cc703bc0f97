package wire

import "time"

// OverrideRequest is the body of POST /v1/overrides. It needs Where, Reason, and Hide or else Set or Tags.
type OverrideRequest struct {
	// Where is a ClassAd expression that selects targets.
	Where string `json:"where"`
	// Set gives fields their values, by name. nil makes one unknown.
	Set    map[string]any `json:"set,omitempty"`
	Tags   []string       `json:"tags,omitempty"`
	Hide   bool           `json:"hide,omitempty"`
	Reason string         `json:"reason"`
	// Expires is an RFC 3339 time, a date, or a time from now such as "36h" or "7d".
	// In a reply it is an RFC 3339 time. It is empty for never.
	Expires string `json:"expires,omitempty"`
}

// Override is a stored override.
type Override struct {
	// ID is absent in a dry run.
	ID string `json:"id,omitempty"`
	OverrideRequest
	Created time.Time `json:"created"`
	// Targets counts those that it selects now, hidden or not.
	Targets int `json:"targets"`
}

// OverrideReply is the reply to POST /v1/overrides and GET /v1/overrides/{id}.
type OverrideReply struct {
	Revision uint64 `json:"revision"`
	Override
	DryRun bool `json:"dry_run,omitempty"`
}

// Overrides is the reply to GET /v1/overrides.
type Overrides struct {
	Revision  uint64     `json:"revision"`
	Overrides []Override `json:"overrides"`
}
