package catalog

import (
	"fmt"
	"slices"
	"time"

	"github.com/gluedex/gluedex/internal/refusal"
)

// The states of an agreement. In the first two it is open.
const (
	Admitted  = "admitted"  // its job is in no queue
	Submitted = "submitted" // its job is with a site, so it cannot be moved
	Fulfilled = "fulfilled"
	Violated  = "violated"
	Cancelled = "cancelled"
)

// Agreement is a promise to deliver a job by a deadline.
type Agreement struct {
	ID    string `json:"id"`
	State string `json:"state,omitempty"`
	VO    string `json:"vo,omitempty"`
	// Owner is the caller that made it, if that had credentials.
	Owner string `json:"owner,omitempty"`
	// The class is kept as it was when the job was admitted.
	Class      string    `json:"class"`
	Guaranteed bool      `json:"guaranteed,omitempty"`
	Margin     float64   `json:"margin,omitempty"`
	Deadline   time.Time `json:"deadline"`
	// Match is the job's request in the proposer's own encoding, kept while it may have to be moved.
	Match string `json:"match,omitempty"`
	Plan  Plan   `json:"plan"`
	// Left lists where it was before, oldest first.
	Left []Departure `json:"left,omitempty"`

	// It is violated once Failures reaches Attempts.
	Attempts int `json:"attempts"`
	Failures int `json:"failures,omitempty"`
	// Setback is the failure that ended the last attempt on the present target, if no other has begun.
	Setback string `json:"setback,omitempty"`
	// Reason says why it was violated.
	Reason  string    `json:"reason,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Closed  time.Time `json:"closed,omitzero"`
}

// Plan is where and when an agreement's job is to run. Its times include the margin.
type Plan struct {
	Venue
	Reservation string    `json:"reservation,omitempty"`
	Start       time.Time `json:"start"`
	End         time.Time `json:"end"`
	Delivery    time.Time `json:"delivery"`
	// WalltimeS is what the job should ask for.
	WalltimeS int64 `json:"walltime_s"`
}

// Departure is a target that an agreement was moved from.
type Departure struct {
	Venue
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Agreement returns the agreement with this ID, or nil. The caller must not change it.
func (v *View) Agreement(id string) *Agreement { return v.tables.Bookings.Agreements.find(id) }

// Agreements returns them all by ID. The caller must not change them.
func (v *View) Agreements() []*Agreement { return v.tables.Bookings.Agreements }

// Open reports whether the agreement is still to be settled.
func (a *Agreement) Open() bool { return a.Closed.IsZero() }

// Venues returns where the agreement is, and then where it has been.
func (a *Agreement) Venues() []Venue {
	venues := []Venue{a.Plan.Venue}
	for _, d := range a.Left {
		venues = append(venues, d.Venue)
	}
	return venues
}

func (a *Agreement) key() string                { return a.ID }
func (a *Agreement) closedAt() time.Time        { return a.Closed }
func (a *Agreement) overdue(now time.Time) bool { return a.Open() && now.After(a.Deadline) }

func (a *Agreement) closed(state, reason string, now time.Time) *Agreement {
	next := *a
	next.State, next.Reason, next.Closed, next.Match = state, reason, now, ""
	return &next
}

// putAgreements stores agreements, new or changed, and releases the reservations that they no longer need.
func (d *draft) putAgreements(now time.Time, changed ...*Agreement) {
	if len(changed) == 0 {
		return
	}
	var released []*Reservation
	for _, a := range changed {
		if r := d.next.backing(d.next.Agreement(a.ID)); r != nil && (!a.Open() || a.Plan.Reservation != r.ID) {
			released = append(released, r.closed(Released, now))
		}
	}
	d.putReservations(released...)
	d.next.tables.Bookings.Agreements = d.next.tables.Bookings.Agreements.with(changed...)
	d.next.Revision++
}

// backing returns an agreement's reservation if it has an open one.
func (v *View) backing(a *Agreement) *Reservation {
	if a != nil {
		if r := v.Reservation(a.Plan.Reservation); r != nil && r.Open() {
			return r
		}
	}
	return nil
}

// settle applies an outcome of an agreement's job on the target with this ID. It
// passes over an agreement that is unknown or settled, because reports come late and twice.
func (d *draft) settle(agreement, target, event string, at time.Time) {
	a := d.next.Agreement(agreement)
	if a == nil || !a.Open() {
		return
	}
	next, at := *a, at.UTC()
	former := slices.IndexFunc(a.Left, func(l Departure) bool { return l.Target == target && target != a.Plan.Target })
	switch {
	case event == "succeeded":
		if former >= 0 {
			next.Plan.Venue = a.Left[former].Venue // the site that did the work gets the credit
		}
		if next = *next.closed(Fulfilled, "", at); at.After(a.Deadline) {
			next.State, next.Reason = Violated, "the job succeeded after the deadline"
		}
	case former >= 0:
		return // news of an attempt that has been given up
	case event == "submitted":
		next.State, next.Setback = Submitted, ""
	default:
		next.State, next.Setback = Admitted, event
		if next.Failures++; next.Failures >= a.Attempts {
			next = *next.closed(Violated, fmt.Sprintf("attempt %d of %d was reported as %s", next.Failures, a.Attempts, event), at)
		}
	}
	d.putAgreements(at, &next)
}

// adopt stores an agreement with its plan, and the plan's reservation if it has
// one. Where others have taken that gap meanwhile, the plan slips to the next.
func (d *draft) adopt(a Agreement, reserve *Reserve, now time.Time) error {
	if reserve != nil {
		reserve.Reservation.Owner = a.Owner
		booked := d.next.Calendar().Clone()
		d.next.backing(d.next.Agreement(a.ID)).eachBooking(booked.Remove)
		r, err := reserve.fit(&d.next.tables.Bookings, &booked, now)
		if err != nil {
			return err
		}
		a.Plan.Delivery = a.Plan.Delivery.Add(r.Start.Sub(a.Plan.Start))
		a.Plan.Reservation, a.Plan.Start, a.Plan.End, r.Agreement = r.ID, r.Start, r.End, a.ID
		d.putReservations(r)
	}
	d.putAgreements(now, &a)
	return nil
}

// Agree stores an agreement that the proposer has admitted.
type Agree struct {
	authored
	Agreement Agreement `json:"agreement"`
	// Reserve is for guaranteed work. Its LatestStart still meets the deadline.
	Reserve *Reserve `json:"reserve,omitempty"`
	// Most is the limit on open agreements that was in force.
	Most int `json:"most"`
	// Quota is that of its author, if it has one.
	Quota *Quota `json:"quota,omitempty"`
}

func (*Agree) kind() string { return "agree" }

func (c *Agree) apply(d *draft, now time.Time) (any, error) {
	if d.next.Agreement(c.Agreement.ID) != nil {
		return nil, nil // a retry
	}
	if open := d.next.tables.Bookings.Agreements.countOpen(); open >= c.Most {
		return nil, refusal.Conflict.Errorf("there are %d open agreements, which is the limit; settle or cancel some", open)
	}
	if err := c.Quota.admitAgreement(&d.next.tables.Bookings, c.by.owner()); err != nil {
		return nil, err
	}
	c.Agreement.State, c.Agreement.Created, c.Agreement.Owner = Admitted, now, c.by.owner()
	return nil, d.adopt(c.Agreement, c.Reserve, now)
}

// MoveAgreement gives an agreement a new plan, unless it has been submitted, settled or moved meanwhile.
type MoveAgreement struct {
	ID string `json:"id"`
	// Moves is how often it had been moved when this was decided.
	Moves   int      `json:"moves"`
	Reason  string   `json:"reason"`
	Plan    Plan     `json:"plan"`
	Reserve *Reserve `json:"reserve,omitempty"`
}

func (*MoveAgreement) kind() string { return "move-agreement" }

func (c *MoveAgreement) apply(d *draft, now time.Time) (any, error) {
	a := d.next.Agreement(c.ID)
	if a == nil || a.State != Admitted || len(a.Left) != c.Moves {
		return nil, refusal.Conflict.Errorf("the agreement %s has changed since its move was decided", c.ID)
	}
	next := *a
	next.Plan, next.Setback, next.Left = c.Plan, "", append(slices.Clip(a.Left), Departure{a.Plan.Venue, c.Reason, now})
	return nil, d.adopt(next, c.Reserve, now)
}

// NoAgreement is the refusal of an ID that names none.
func NoAgreement(id string) error { return refusal.NotFound.Errorf("there is no agreement %.100q", id) }

// CancelAgreement withdraws an open agreement, which then counts neither for nor against its site.
type CancelAgreement struct {
	authored
	ID string `json:"id"`
}

func (*CancelAgreement) kind() string { return "cancel-agreement" }

func (c *CancelAgreement) apply(d *draft, now time.Time) (any, error) {
	a := d.next.Agreement(c.ID)
	switch err := c.by.mayTouchAgreement(a); {
	case err != nil:
		return nil, err
	case a == nil:
		return nil, NoAgreement(c.ID)
	case a.Open():
		d.putAgreements(now, a.closed(Cancelled, "", now))
	case a.State != Cancelled:
		return nil, refusal.Conflict.Errorf("the agreement %s is already %s", a.ID, a.State)
	}
	return nil, nil
}
