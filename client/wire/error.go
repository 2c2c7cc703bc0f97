package wire

import "time"

// Error is the body of every reply that is not a success: a problem document as in RFC 9457.
type Error struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Detail names the cause, and the line or position where there is one.
	Detail string `json:"detail"`
	// EarliestStart is, for a reservation that does not fit, the first start at which it would.
	EarliestStart time.Time `json:"earliest_start,omitzero"`
	// EarliestDeadline is, for an agreement that is not admitted, the counter-offer.
	EarliestDeadline time.Time `json:"earliest_deadline,omitzero"`
}

func (e *Error) Error() string { return e.Detail }
