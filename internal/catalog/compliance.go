package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Compliance counts the agreements of one class at one site.
type Compliance struct {
	Site, Class                                  string
	Open, AtRisk, Fulfilled, Violated, MovedAway int
}

// Compliance counts the agreements that are still kept, by site and then class.
// An agreement counts where it ended, and as moved away wherever it was before.
func (v *View) Compliance(now time.Time) []*Compliance {
	rows, risks := map[[2]string]*Compliance{}, v.Risks(now)
	row := func(at Venue, class string) *Compliance {
		site := cmp.Or(at.Site, at.Source)
		key := [2]string{strings.ToLower(site), class}
		if rows[key] == nil {
			rows[key] = &Compliance{Site: site, Class: class}
		}
		return rows[key]
	}
	for _, a := range v.Agreements() {
		for _, d := range a.Left {
			row(d.Venue, a.Class).MovedAway++
		}
		switch {
		case a.State == Fulfilled:
			row(a.Plan.Venue, a.Class).Fulfilled++
		case a.State == Violated:
			row(a.Plan.Venue, a.Class).Violated++
		case a.Open():
			r := row(a.Plan.Venue, a.Class)
			if r.Open++; risks.OfAgreement(a) != "" {
				r.AtRisk++
			}
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b *Compliance) int { return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.Class, b.Class)) })
}
