package index

import (
	"github.com/gluedex/gluedex/query"
)

// Scan answers a query by evaluating it on every target and sorting what passes.
// It is slow, and it is the definition of what [Index.Search] returns.
func (ix *Index) Scan(q Query) Result {
	ad := &targetAd{now: q.Now, names: q.Names}
	rank := func(e *query.Expr) float64 {
		if e == nil {
			return unranked
		}
		return rankOf(query.Eval(e, ad))
	}
	var passed []entrant
	for t := range ix.All() {
		ad.target = t
		usable := t.Serving() && !t.InDowntime(q.Now)
		if (usable || !q.Usable) && q.opensTo(t) && (q.Where == nil || query.Eval(q.Where, ad).Bool()) {
			passed = append(passed, entrant{rank(q.Rank), rank(q.Then), t.Key(), t})
		}
	}

	var result Result
	seen := map[string]bool{}
	for _, hit := range hitsOf(passed) {
		if q.Distinct != nil {
			if seen[q.Distinct(hit.Target)] {
				continue
			}
			seen[q.Distinct(hit.Target)] = true
		}
		if result.Total++; result.Total <= q.Limit {
			result.Hits = append(result.Hits, hit)
		}
	}
	return result
}
