package broker

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index"
	"github.com/gluedex/gluedex/internal/job"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/query"
)

// condition is one thing that a target must satisfy.
type condition struct {
	// text names it in explanations.
	text string
	test *query.Expr
	// bound is set if the condition is a limit on a number, which could be eased.
	bound *bound
}

func testsOf(conditions []condition) []*query.Expr {
	tests := make([]*query.Expr, len(conditions))
	for i, c := range conditions {
		tests[i] = c.test
	}
	return tests
}

// conjunction returns one flat &&, because the index plans each of its operands alone.
func conjunction(conditions []condition) *query.Expr {
	if len(conditions) == 1 {
		return conditions[0].test
	}
	var terms []*query.Expr
	for _, c := range conditions {
		terms = append(terms, job.Conjuncts(c.test)...)
	}
	return job.Join(query.OpAnd, terms...)
}

// matchJob is the match that has a job, a policy or an explanation. The index
// filters by the job's needs and requirements and the request's; a policy then ranks all that pass.
func matchJob(ctx context.Context, grid Grid, r Request) (Answer, error) {
	if r.Job == nil {
		r.Job = &job.Job{}
	}
	if r.VO == "" && len(r.FQANs) == 0 {
		r.VO, r.FQANs = r.Job.VO, r.Job.FQANs
	}
	p, err := r.policy()
	if err != nil {
		return Answer{}, err
	}
	q, err := r.query(grid, "requirements")
	if err != nil {
		return Answer{}, err
	}
	c := jobCompiler{grid: grid, job: r.Job, identity: q.Identity, deadline: r.Deadline, split: r.Explain, warnings: r.Job.Warnings()}
	if err := c.compile(&q, r.Requirements); err != nil {
		return Answer{}, refusal.Malformed.Wrap(err)
	}

	answer := Answer{Ranked: q.Rank != nil || p != nil, Warnings: c.warnings}
	if len(r.Job.Weights) > 0 && p != (byBenchmarks{}) {
		answer.Warnings = append(answer.Warnings, "the weights are not used, because the request ranks in another way; the policy benchmarks uses them")
	}
	switch q.Usable = true; {
	case q.Rank == nil:
		q.Rank, q.Then = shortestWait, leastLoad
	case r.Job.Language != "" && r.Rank == "":
		q.Then = leastLoad // a job file's rank may well be a wait that no site publishes
	}
	var describe func(index.Hit) Details
	if p == nil {
		answer.Result, err = grid.Targets().Search(ctx, q)
	} else {
		describe, err = answer.rankBy(ctx, p, grid, r, q)
	}
	if err == nil && r.Explain {
		if describe == nil {
			describe = scoresIn(q.Rank)
		}
		answer.Explanation, err = explain(ctx, grid, q, c.conditions, answer.Total > 0)
	}
	if describe != nil {
		for _, hit := range answer.Hits {
			answer.Details = append(answer.Details, describe(hit))
		}
	}
	return answer, explainCost(err)
}

// rankBy fills the answer from a policy, which sees every match before any is cut.
func (a *Answer) rankBy(ctx context.Context, p policy, grid Grid, r Request, q index.Query) (func(index.Hit) Details, error) {
	group := q.Distinct
	q.Limit, q.Distinct = math.MaxInt, nil
	all, err := grid.Targets().Search(ctx, q)
	if err != nil {
		return nil, err
	}
	ranked, err := p.rank(grid, r, all.Hits)
	if err != nil {
		return nil, err
	}
	if group != nil {
		seen := map[string]bool{}
		ranked.hits = slices.DeleteFunc(ranked.hits, func(hit index.Hit) bool {
			key := group(hit.Target)
			again := seen[key]
			seen[key] = true
			return again
		})
	}
	a.Total, a.Hits = len(ranked.hits), ranked.hits[:max(0, min(r.Limit, len(ranked.hits)))]
	a.Warnings = append(a.Warnings, ranked.warnings...)
	return ranked.describe, nil
}

// Choose returns the target with an ID, and a warning if it would not take the
// job. With no ID it returns the job's best match.
func Choose(ctx context.Context, grid Grid, r Request, id string) (*glue.Target, []string, error) {
	var named *glue.Target
	if id != "" {
		r.Requirements = "id == " + job.Text(strings.TrimSpace(id)).String()
		found, err := List(ctx, grid, Request{Requirements: r.Requirements, Limit: 1, Now: r.Now})
		if err != nil || found.Total == 0 {
			return nil, nil, cmp.Or(err, refusal.NotFound.Errorf("there is no target with the id %.100q", id))
		}
		named = found.Hits[0].Target
	}
	r.Limit, r.Explain = 1, true
	answer, err := Match(ctx, grid, r)
	switch {
	case err != nil:
		return nil, nil, err
	case answer.Total > 0:
		return answer.Hits[0].Target, answer.Warnings, nil
	case named == nil:
		return nil, nil, refusal.Unusable.Errorf("no target matches the job. %s", answer.Explanation.Summary)
	}
	return named, append(answer.Warnings, "the target would not take this job now; a match with explain says why"), nil
}
