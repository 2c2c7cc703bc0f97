package catalog

import (
	"fmt"
	"time"

	"github.com/gluedex/gluedex/internal/admission"
)

// Risks tells which bookings the grid may not honour as it stands. Risk is derived
// and never stored, so it goes away with its cause. It is for one goroutine.
type Risks struct {
	view *View
	grid *admission.Survey
	now  time.Time
}

// Risks returns the risks at a time.
func (v *View) Risks(now time.Time) Risks { return Risks{v, admission.NewSurvey(v.Index), now} }

// OfReservation says why a reservation is at risk, or is empty.
func (k Risks) OfReservation(r *Reservation) string {
	if !r.Open() {
		return ""
	}
	for _, p := range r.Parts {
		if risk := k.ofPart(p, k.noSoonerThanNow(r.Start), r.End); risk != "" {
			if len(r.Parts) > 1 {
				return p.Target + ": " + risk
			}
			return risk
		}
	}
	return ""
}

func (k Risks) ofPart(p Part, start, end time.Time) string {
	if trouble := k.grid.Trouble(p.Target, start, end); trouble != "" {
		return trouble
	}
	capacity, known := k.grid.Capacity(p.Cluster)
	own, exceeds := admission.Exceeds(k.grid.Target(p.Target), p.Slots)
	switch booked := k.view.Calendar().Peak(p.Cluster, start, end); {
	case !known:
		return "the cluster's capacity is no longer known"
	case booked > capacity:
		return fmt.Sprintf("the cluster has shrunk to %d slots, and %d are booked", capacity, booked)
	case exceeds:
		return fmt.Sprintf("the target has shrunk to %d slots", own)
	case p.Refused != "":
		return "the site has refused to place it: " + p.Refused
	}
	return ""
}

// OfAgreement says why an agreement is at risk, or is empty.
func (k Risks) OfAgreement(a *Agreement) string {
	switch r := k.view.backing(a); {
	case !a.Open():
		return ""
	case a.Setback != "":
		return "the last attempt was reported as " + a.Setback
	case r != nil:
		return k.OfReservation(r)
	}
	// The job may still be running after its planned end, so the present always counts.
	return k.grid.Trouble(a.Plan.Target, k.noSoonerThanNow(a.Plan.Start), k.noSoonerThanNow(a.Plan.End).Add(time.Second))
}

func (k Risks) noSoonerThanNow(t time.Time) time.Time {
	if t.Before(k.now) {
		return k.now
	}
	return t
}
