package index

import (
	"math"
	"sync"

	"github.com/gluedex/gluedex/query"
)

// sampleShare is how many rows, for each that is wanted, are ranked before the rest.
const sampleShare = 4

// ranking orders the rows that pass.
type ranking struct {
	*search
	*scratch
	rank, then score
	top        top
	bestOf     map[string]entrant // with Distinct
	timed      bool               // the ranks depend on the time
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

// enter offers a block's passing rows, of which there are n, to the result.
func (r *ranking) enter(b *block, passed *bitmap, n int) {
	if r.Limit <= 0 && r.Distinct == nil || n == 0 {
		return
	}
	if r.Distinct == nil && len(r.top.kept) == 0 && n/sampleShare/2 >= r.top.limit {
		// A few rows set a bar for the rest. Keys are hashes, so the low ones are a fair sample.
		sample := *passed
		b.keepKeysUpTo(math.MaxUint64/uint64(n/sampleShare/r.top.limit)-1, &sample)
		passed.andNot(&sample)
		r.offer(b, &sample)
	}
	if bar := r.bar(); n >= worthPruning && r.rank.prune(b, bar.rank, passed) && r.then.prune(b, bar.then, passed) {
		b.keepKeysUpTo(bar.key, passed)
	}
	r.offer(b, passed)
}

func (r *ranking) offer(b *block, passed *bitmap) {
	bar := r.bar()
	rows := passed.list(&r.rows)
	ranks := r.compute(&r.rank, b, rows, r.ranks[:])

	// Only the rows that may beat the bar need their second rank.
	n := 0
	for i, rank := range ranks {
		if rank = finiteRank(rank); rank < bar.rank || rank == bar.rank && r.Then == nil && b.keys[rows[i]] > bar.key {
			continue
		}
		rows[n], ranks[n] = rows[i], rank
		n++
	}
	thens := r.compute(&r.then, b, rows[:n], r.thens[:])
	for i, row := range rows[:n] {
		e := entrant{ranks[i], finiteRank(thens[i]), b.keys[row], &b.rows[row]}
		if r.Distinct != nil {
			r.keepIfBest(e)
		} else if (len(r.top.kept) < r.top.limit || e.beats(&r.top.kept[0])) && r.reaches(&e) {
			r.top.offer(e)
		}
	}
}

// bar returns the entrant that a row must beat.
func (r *ranking) bar() entrant {
	if r.Distinct != nil || len(r.top.kept) < r.top.limit {
		return entrant{rank: unranked, then: unranked, key: math.MaxUint64}
	}
	return r.top.kept[0]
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
	r.ad.now, r.ad.timed = r.rankedAt(), false
	for i, row := range rows {
		out[i] = rankOf(r.evalRow(s.expr, b, row))
	}
	r.ad.now, r.timed = r.Now, r.timed || r.ad.timed
	return out
}
