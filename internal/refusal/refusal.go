// Package refusal is the error of a request that was understood and turned
// down. Its message is for the caller; any other error is our own fault.
package refusal

import (
	"errors"
	"fmt"
	"time"
)

// Reason is the kind of a refusal. It is stored and sent between nodes.
type Reason string

// The reasons.
const (
	Malformed    Reason = "malformed"    // the request is mistaken
	Unusable     Reason = "unusable"     // its document cannot be used
	Unidentified Reason = "unidentified" // it needs credentials, and has none that hold
	Forbidden    Reason = "forbidden"    // the caller may not do this
	NotFound     Reason = "not-found"    // it names something that is not there
	Conflict     Reason = "conflict"     // the state does not allow it now
	TooLarge     Reason = "too-large"    // it is past a limit on size
	TooMany      Reason = "too-many"     // the caller is past a limit on rate
	Unavailable  Reason = "unavailable"  // it may work later, or on another node
)

// Error is a refusal.
type Error struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// A conflict over a reservation or an agreement says what would be granted instead.
	EarliestStart    time.Time `json:"earliest_start,omitzero"`
	EarliestDeadline time.Time `json:"earliest_deadline,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns a refusal for this reason.
func (r Reason) Errorf(format string, args ...any) error {
	return &Error{Reason: r, Message: fmt.Sprintf(format, args...)}
}

// Wrap makes err a refusal for this reason, unless it is nil or holds one already.
func (r Reason) Wrap(err error) error {
	if err == nil || ReasonOf(err) != "" {
		return err
	}
	return &Error{Reason: r, Message: err.Error()}
}

// ReasonOf returns the reason of the refusal that err holds, or "".
func ReasonOf(err error) Reason {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Reason
	}
	return ""
}
