package broker

import (
	"context"
	"strings"
	"time"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index"
	"github.com/gluedex/gluedex/internal/limits"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/query"
)

// What a query will cost cannot be told from its text, since columns answer most
// clauses and narrow the rest. So only the hopeless is refused beforehand, and a
// query that could be dear gets less time than one that can only be unlucky.
const (
	// maxTermsByTargets bounds the work on columns, which does not look at the clock.
	maxTermsByTargets = 1 << 32
	// A plain query has up to plainTerms and no record, and any pattern in it takes up to plainTimeOnTarget.
	plainTerms        = 1000
	plainTimeOnTarget = 50 * time.Microsecond
	// Any other has dearTime, and dearTimePerTarget for each target of the grid.
	dearTime          = time.Second
	dearTimePerTarget = 10 * time.Microsecond
	// maxTimeOnTarget is about ten thousand times what a real expression takes.
	maxTimeOnTarget = 4 * time.Millisecond
)

// limitCost refuses a query that is too costly for the grid, or brings its deadline forward.
func limitCost(grid Grid, q *index.Query) error {
	var s survey
	s.add(q.Where)
	s.add(q.Rank)
	if s.terms <= plainTerms && !s.multiplies || q.Deadline.IsZero() {
		return nil
	}
	targets := grid.Targets().Len()
	if int64(s.terms)*int64(targets) > maxTermsByTargets {
		return refusal.Unusable.Errorf("the query is too costly: it has %d terms, and a grid of %d targets allows %d", s.terms, targets, maxTermsByTargets/int64(targets))
	}
	allowed := dearTime + time.Duration(targets)*dearTimePerTarget
	if s.multiplies {
		took := timeOnOne(grid, *q)
		if took > maxTimeOnTarget && took*time.Duration(targets) > allowed {
			return refusal.Unusable.Errorf("the query takes too long: over %v on a single target; simplify its patterns and records", maxTimeOnTarget)
		}
		if took <= plainTimeOnTarget && s.terms <= plainTerms && !s.hasRecord {
			return nil
		}
	}
	if sooner := time.Now().Add(allowed); sooner.Before(q.Deadline) {
		q.Deadline = sooner
	}
	return nil
}

// awaitTurn has a stream of changes wait for a slot, which other requests have already. The wait is not the query's fault.
func (r *Request) awaitTurn(ctx context.Context) (limits.Turn, error) {
	turn, waited, err := limits.TurnOf(ctx)
	if err != nil {
		return turn, refusal.Unavailable.Errorf("this node has too many costly streams in progress; try again, or ask another node")
	}
	if !r.Deadline.IsZero() {
		r.Deadline = r.Deadline.Add(waited)
	}
	return turn, nil
}

// survey is what the shape of expressions says of their cost.
type survey struct {
	terms int
	// multiplies is set by what can make far more work than it has text: records, whose
	// attributes can each use another twice, regular expressions, and join.
	multiplies bool
	hasRecord  bool
}

func (s *survey) add(e *query.Expr) {
	if e == nil {
		return
	}
	s.terms++
	switch e.Op {
	case query.OpLiteral:
		s.terms += len(e.Value.Text())/64 + e.Value.Len()
	case query.OpRecord:
		s.multiplies, s.hasRecord = true, true
	case query.OpCall:
		s.terms += 10 // it may read a whole list of software
		s.multiplies = s.multiplies || isMultiplying(e.Name)
	}
	for _, arg := range e.Args {
		s.add(arg)
	}
}

func isMultiplying(function string) bool {
	for _, prefix := range [...]string{"regexp", "replace", "join", "stringList"} {
		if len(function) >= len(prefix) && strings.EqualFold(function[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}

// timeOnOne times a query on the first target. It takes the best of up to three, since any one may be interrupted.
func timeOnOne(grid Grid, q index.Query) time.Duration {
	for t := range grid.Targets().All() {
		ad, best := &sampleAd{t, q.Now}, time.Hour
		for try := 0; try < 3 && best > plainTimeOnTarget; try++ {
			start := time.Now()
			for _, e := range [...]*query.Expr{q.Where, q.Rank} {
				if e != nil {
					query.Eval(e, ad)
				}
			}
			best = min(best, time.Since(start))
		}
		return best
	}
	return 0
}

type sampleAd struct {
	target *glue.Target
	now    time.Time
}

func (ad *sampleAd) Attribute(name string) query.Value {
	f, _ := glue.LookupField(name)
	return f.Value(ad.target, ad.now)
}
