package broker

import (
	"math"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/index"
	"github.com/gluedex/gluedex/internal/refusal"
)

// policy ranks by more than an expression can: it sees all the matches at once.
type policy interface {
	name() string
	// rank is given the matches in the order of the request's rank, or of the
	// shortest wait, and may change that slice. r.Job is not nil. It must be pure:
	// the time is r.Now, and randomness comes from r.Seed.
	rank(grid Grid, r Request, hits []index.Hit) (ranking, error)
}

// policies are those that a request can name.
var policies = []policy{
	byBenchmarks{},
}

// ranking is a policy's verdict.
type ranking struct {
	// hits are the targets that it keeps, best first.
	hits     []index.Hit
	warnings []string
	// describe, if set, is called for the hits that reach the reply.
	describe func(index.Hit) Details
}

// policy returns the policy that the request names or its job implies, or nil.
func (r *Request) policy() (policy, error) {
	switch {
	case r.Policy != "":
	case len(r.Job.Weights) > 0 && r.Rank == "":
		return byBenchmarks{}, nil
	case r.Job.Fuzzy:
		return fuzzy{}, nil
	default:
		return nil, nil
	}
	var names []string
	for _, p := range policies {
		if names = append(names, p.name()); strings.EqualFold(p.name(), r.Policy) {
			return p, nil
		}
	}
	return nil, refusal.Malformed.Errorf("policy must be %s, not %.100q", strings.Join(names, " or "), r.Policy)
}

// sortByRank puts the highest rank first and the unranked last. Ties keep their order.
func sortByRank(hits []index.Hit) {
	// Numbering the hits costs less than a stable sort does.
	type numbered struct {
		key   float64
		place int
	}
	order, before := make([]numbered, len(hits)), slices.Clone(hits)
	for i, hit := range hits {
		if order[i] = (numbered{hit.Rank, i}); !hit.Ranked {
			order[i].key = math.Inf(-1)
		}
	}
	slices.SortFunc(order, func(a, b numbered) int {
		if a.key > b.key || a.key == b.key && a.place < b.place {
			return -1
		}
		return 1
	})
	for i, n := range order {
		hits[i] = before[n.place]
	}
}
