package api

import (
	"cmp"
	"slices"
	"time"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/refusal"
)

// consoleParts is how many of a reservation's targets the timeline names.
const consoleParts = 3

type consoleReservation struct {
	wire.Reservation
	// Parts counts its targets, listed or not.
	Parts int `json:"parts"`
}

func (s *server) consoleReservations(c *call) error {
	filter := c.bookingFilter("open", catalog.Held, catalog.Confirmed, catalog.Released, catalog.Lapsed, catalog.Ended)
	offset := c.count("offset", 0)
	view, err := s.view(c)
	if err != nil {
		return err
	}
	var found []*catalog.Reservation
	for _, r := range view.Reservations() {
		if slices.ContainsFunc(r.Parts, func(p catalog.Part) bool { return filter.passes(r.State, r.Open(), r.VO, p.Venue) }) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b *catalog.Reservation) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID)) })
	risks := view.Risks(time.Now())
	return c.reply(pageOf(found, offset, consoleRows, func(r *catalog.Reservation) consoleReservation {
		w := describeReservation(r, risks)
		w.Targets = w.Targets[:min(len(w.Targets), consoleParts)]
		return consoleReservation{w, len(r.Parts)}
	}))
}

// consoleRun pages the queues of a run: the best first or, with sort=score, the worst.
func (s *server) consoleRun(c *call) error {
	name, offset := c.text("run"), c.count("offset", 0)
	view, err := s.view(c)
	if err != nil {
		return err
	}
	rules, now := s.Node.Rules(), time.Now()
	run, found := view.Experience().Run(name, now, &rules.Learning)
	if !found {
		return refusal.NotFound.Errorf("there is no run %.200q; a run starts with its first outcome", name)
	}
	w := describeRun(name, run, now, &rules.Reputation)
	slices.SortFunc(w.Queues, func(a, b wire.RunQueue) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), compareQueues(a.QueueName, b.QueueName))
	})
	if c.text("sort") == "score" {
		slices.Reverse(w.Queues)
	}
	return c.reply(struct {
		wire.RunSummary
		consolePage[wire.RunQueue]
	}{w.RunSummary, pageOf(w.Queues, offset, consoleRows, unchanged)})
}
