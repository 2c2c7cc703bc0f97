package index

import (
	"context"
	"math"
	"sync"

	"github.com/gluedex/gluedex/query"
)

// Search answers a query. It fails only if ctx ends, or with [ErrTooCostly].
func (ix *Index) Search(ctx context.Context, q Query) (Result, error) {
	s, clauses := newSearch(ctx, q), planFilter(q.Where)
	r := ranking{search: s, rank: planScore(q.Rank), then: planScore(q.Then), scratch: scratchPool.Get().(*scratch)}
	r.top = top{limit: q.Limit, kept: make([]entrant, 0, min(max(q.Limit, 0), 128))}
	defer scratchPool.Put(r.scratch)

	var result Result
	var rows bitmap
	for _, b := range ix.blocks {
		s.candidates(b, &rows)
		for i := 0; i < len(clauses) && !rows.isEmpty(); i++ {
			s.narrow(&clauses[i], b, &rows)
		}
		result.Total += rows.count()
		r.enter(b, &rows)
		if s.err != nil {
			return Result{}, s.err
		}
	}
	if q.Distinct != nil {
		result.Total = len(r.bestOf)
		for _, e := range r.bestOf {
			r.top.offer(e)
		}
	}
	result.Hits = hitsOf(r.top.kept)
	return result, nil
}

// Tally counts what one clause lets through.
type Tally struct {
	// Passed counts the candidates that pass the clause by itself, and Left
	// those that pass it and all before it.
	Passed, Left int
}

// Explain counts the candidates, which are what q's Usable and Identity leave,
// and what each of the clauses does to them when they are joined by &&.
func (ix *Index) Explain(ctx context.Context, q Query, clauses []*query.Expr) (candidates int, tallies []Tally, err error) {
	s, plans := newSearch(ctx, q), make([]clause, len(clauses))
	for i, e := range clauses {
		plans[i] = planClause(e, len(clauses) == 1)
	}
	tallies = make([]Tally, len(clauses))
	for _, b := range ix.blocks {
		var all bitmap
		s.candidates(b, &all)
		candidates += all.count()
		left := all
		for i := range plans {
			passed := all
			s.narrow(&plans[i], b, &passed)
			left.and(&passed)
			tallies[i].Passed += passed.count()
			tallies[i].Left += left.count()
		}
		if s.err != nil {
			return 0, nil, s.err
		}
	}
	return candidates, tallies, nil
}

// ranking orders the rows that pass.
type ranking struct {
	*search
	*scratch
	rank, then score
	top        top
	bestOf     map[string]entrant // with Distinct
}

type scratch struct {
	rows         [blockRows]uint16
	ranks, thens [blockRows]float64
	spare        buffers
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// score is a planned rank expression.
type score struct {
	expr      *query.Expr
	formula   formula
	isFormula bool
}

func planScore(e *query.Expr) score {
	s := score{expr: e}
	if e != nil {
		s.formula, s.isFormula = planFormula(e)
	}
	return s
}

// enter offers a block's passing rows to the result.
func (r *ranking) enter(b *block, passed *bitmap) {
	if r.Limit <= 0 && r.Distinct == nil || passed.isEmpty() {
		return
	}
	r.dropHopeless(b, passed)
	rows := r.rows[:0]
	for row := range passed.rows() {
		rows = append(rows, row)
	}
	ranks := r.compute(&r.rank, b, rows, r.ranks[:])

	// Only the rows that reach the bar need their second rank.
	bar, n := r.bar(), 0
	for i, rank := range ranks {
		if rank >= bar || bar == unranked {
			rows[n], ranks[n] = rows[i], rank
			n++
		}
	}
	thens := r.compute(&r.then, b, rows[:n], r.thens[:])
	for i, row := range rows[:n] {
		e := entrant{finiteRank(ranks[i]), finiteRank(thens[i]), b.keys[row], &b.rows[row]}
		if r.Distinct != nil {
			r.keepIfBest(e)
		} else if len(r.top.kept) < r.Limit || e.beats(&r.top.kept[0]) {
			r.top.offer(e)
		}
	}
}

func (r *ranking) bar() float64 {
	if r.Distinct != nil {
		return unranked
	}
	return r.top.bar()
}

func (r *ranking) keepIfBest(e entrant) {
	if r.bestOf == nil {
		r.bestOf = map[string]entrant{}
	}
	group := r.Distinct(e.target)
	if best, ok := r.bestOf[group]; !ok || e.beats(&best) {
		r.bestOf[group] = e
	}
}

// dropHopeless removes, where the rank is a field or minus one, the rows that
// cannot reach the bar. The field's column finds them without looking at any.
func (r *ranking) dropHopeless(b *block, rows *bitmap) {
	f, op, bar := &r.rank.formula, query.OpGe, r.bar()
	if !r.rank.isFormula || bar == unranked {
		return
	}
	if f.op == query.OpNeg {
		f, op, bar = &f.args[0], query.OpLe, -bar
	}
	var hopeful bitmap
	if f.op == query.OpField && b.column(f.field).compare(op, query.RealValue(bar), &hopeful) {
		rows.and(&hopeful)
	}
}

// compute returns a score for each row. It is NaN or infinite where the row is unranked.
func (r *ranking) compute(s *score, b *block, rows []uint16, out []float64) []float64 {
	out = out[:len(rows)]
	if s.expr == nil || len(rows) == 0 {
		fill(out, math.NaN())
		return out
	}
	if s.isFormula {
		if _, ok := s.formula.compute(b, rows, out, &r.spare); ok {
			return out
		}
	}
	for i, row := range rows {
		out[i] = rankOf(r.evalRow(s.expr, b, row))
	}
	return out
}
