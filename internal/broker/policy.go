package broker

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index"
	"github.com/gluedex/gluedex/internal/refusal"
)

// policy ranks by more than an expression can. It must be pure: the time is
// r.Now, and randomness comes from r.Seed.
type policy interface {
	name() string
	// answer fills a with the best of the targets that pass q. r.Job is not nil.
	answer(ctx context.Context, grid Grid, r *Request, q index.Query, a *Answer) error
}

// policies are those that a request can name.
var policies = []policy{
	sorting{byBenchmarks{}},
	byDelivery,
	byReputation,
	byBoth,
}

// sorter is a policy that sees all the matches at once.
type sorter interface {
	name() string
	// rank is given the matches in the order of the request's rank, or of the
	// shortest wait, and may change that slice.
	rank(grid Grid, r Request, hits []index.Hit) (ranking, error)
}

// sorting makes a policy of a sorter.
type sorting struct{ sorter }

func (s sorting) answer(ctx context.Context, grid Grid, r *Request, q index.Query, a *Answer) error {
	group := q.Distinct
	q.Limit, q.Distinct = math.MaxInt, nil
	all, err := grid.Targets().Search(ctx, q)
	if err != nil {
		return err
	}
	ranked, err := s.rank(grid, *r, all.Hits)
	if err != nil {
		return err
	}
	if group != nil {
		again := repeats(group)
		ranked.hits = slices.DeleteFunc(ranked.hits, func(hit index.Hit) bool { return again(hit.Target) })
	}
	a.Total, a.Hits = len(ranked.hits), ranked.hits[:max(0, min(r.Limit, len(ranked.hits)))]
	a.Warnings = append(a.Warnings, ranked.warnings...)
	a.describe(ranked.describe)
	return nil
}

// repeats returns a test that holds for each target of a group but the first.
func repeats(group func(*glue.Target) string) func(*glue.Target) bool {
	seen := map[string]bool{}
	return func(t *glue.Target) bool {
		key := group(t)
		again := seen[key]
		seen[key] = true
		return again
	}
}

// ranking is a sorter's verdict.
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
		return sorting{byBenchmarks{}}, nil
	case r.Job.Fuzzy:
		return sorting{fuzzy{}}, nil
	default:
		return nil, nil
	}
	if p := policyNamed(r.Policy); p != nil {
		return p, nil
	}
	var names []string
	for _, p := range policies {
		names = append(names, p.name())
	}
	return nil, refusal.Malformed.Errorf("policy must be %s, not %.100q", strings.Join(names, " or "), r.Policy)
}

// policyNamed takes a space for a plus, which is what a URL makes of it. It returns nil if there is none.
func policyNamed(name string) policy {
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "+")
	for _, p := range policies {
		if strings.EqualFold(p.name(), name) {
			return p
		}
	}
	return nil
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
