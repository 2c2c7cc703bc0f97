package broker

import (
	"testing"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index"
)

func TestFuzzyFavoursHighRanksTenToOne(t *testing.T) {
	const draws = 2200
	best, worst, unranked := &glue.Target{}, &glue.Target{}, &glue.Target{}
	upsets := 0
	for seed := range uint64(draws) {
		hits := []index.Hit{{Target: best, Rank: -5, Ranked: true}, {Target: worst, Rank: -7200, Ranked: true}, {Target: unranked}}
		drawn, err := fuzzy{}.rank(nil, Request{Seed: seed}, hits)
		if err != nil || drawn.hits[2].Target != unranked {
			t.Fatalf("%v, %v", drawn.hits, err)
		}
		if first := drawn.hits[0]; first.Target == worst && first.Rank == -7200 {
			upsets++
		}
	}
	if upsets < 150 || upsets > 250 {
		t.Errorf("the worst was first in %d of %d draws, not about one in eleven", upsets, draws)
	}
}
