package wire

import "time"

// AgreementRequest is the body of POST /v1/agreements.
type AgreementRequest struct {
	Match
	// Deadline is an RFC 3339 time, or a time from now such as "6h".
	Deadline string `json:"deadline"`
	// Class is "guaranteed" unless told, "best-effort", or one that the operator has defined.
	Class string `json:"class,omitempty"`
	// Attempts is how many reported failures violate the agreement. If it is nil, the server decides.
	Attempts *int `json:"attempts,omitempty"`
}

// Agreement is a promise to deliver a job by a deadline.
type Agreement struct {
	ID string `json:"id"`
	// State is "admitted" or "submitted", and in the end "fulfilled", "violated" or "cancelled".
	State string `json:"state"`
	// Reason says why it was violated.
	Reason   string    `json:"reason,omitempty"`
	Class    string    `json:"class"`
	VO       string    `json:"vo,omitempty"`
	Deadline time.Time `json:"deadline"`
	// Target is where the job is to go. It changes when the agreement is moved.
	Target string `json:"target"`
	Site   string `json:"site,omitempty"`
	Host   string `json:"host,omitempty"`
	Queue  string `json:"queue,omitempty"`
	// Reservation is the ID of the reservation that backs guaranteed work.
	Reservation string `json:"reservation,omitempty"`
	// Start and Delivery are predicted, with the class's margin.
	Start    time.Time `json:"start"`
	Delivery time.Time `json:"delivery"`
	// RequestWalltimeS is the walltime that the job should ask for.
	RequestWalltimeS int64 `json:"request_walltime_s"`
	// AtRisk says that it may not be kept, and Risk why.
	AtRisk   bool      `json:"at_risk"`
	Risk     string    `json:"risk,omitempty"`
	Attempts int       `json:"attempts"`
	Failures int       `json:"failures"`
	Moves    []Move    `json:"moves,omitempty"`
	Created  time.Time `json:"created"`
	Closed   time.Time `json:"closed,omitzero"`
	// Owner is the caller that made it. It is absent if that had no credentials.
	Owner string `json:"owner,omitempty"`
}

// Move says when and why an agreement left a target.
type Move struct {
	From   string    `json:"from"`
	Site   string    `json:"site,omitempty"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// AgreementReply is the reply to a request about one agreement.
type AgreementReply struct {
	Revision uint64 `json:"revision"`
	Agreement
}

// Agreements is the reply to GET /v1/agreements.
type Agreements struct {
	Revision uint64 `json:"revision"`
	// Total counts past the limit.
	Total      int         `json:"total"`
	Agreements []Agreement `json:"agreements"`
	// Next is the cursor of the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// Compliance is the reply to GET /v1/compliance.
type Compliance struct {
	Revision uint64           `json:"revision"`
	Sites    []SiteCompliance `json:"sites"`
}

// SiteCompliance counts the agreements of one class at one site.
type SiteCompliance struct {
	Site      string `json:"site"`
	Class     string `json:"class"`
	Open      int    `json:"open"`
	AtRisk    int    `json:"at_risk"`
	Fulfilled int    `json:"fulfilled"`
	Violated  int    `json:"violated"`
	MovedAway int    `json:"moved_away"`
	// Compliance is the share of the settled ones that were fulfilled. It is nil while none is settled.
	Compliance *float64 `json:"compliance,omitempty"`
}
