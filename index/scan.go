package index

import (
	"slices"

	"github.com/gluedex/gluedex/query"
)

// Scan answers a query by evaluating it on every target and sorting what passes.
// It is slow, and it is the definition of what [Index.Search] returns.
func (ix *Index) Scan(q Query) Result {
	ad := &targetAd{now: q.Now, names: q.Names}
	rankAd := &targetAd{now: q.rankedAt(), names: q.Names}
	rank := func(e *query.Expr) float64 {
		if e == nil {
			return unranked
		}
		return rankOf(query.Eval(e, rankAd))
	}
	var passed []entrant
	for t := range ix.All() {
		ad.target, rankAd.target = t, t
		usable := t.Serving() && !t.InDowntime(q.Now)
		if (usable || !q.Usable) && q.opensTo(t) && (q.Where == nil || query.Eval(q.Where, ad).Bool()) {
			passed = append(passed, entrant{rank(q.Rank), rank(q.Then), t.Key(), t})
		}
	}

	sortEntrants(passed)
	if q.Distinct != nil {
		seen := map[string]bool{}
		passed = slices.DeleteFunc(passed, func(e entrant) bool {
			again := seen[q.Distinct(e.target)]
			seen[q.Distinct(e.target)] = true
			return again
		})
	}
	total := len(passed)
	return q.page(slices.DeleteFunc(passed, func(e entrant) bool { return !q.reaches(&e) }), total, rankAd.timed)
}
