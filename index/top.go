package index

import (
	"math"
	"slices"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/query"
)

// unranked is the rank of a target on which the rank is no finite number.
var unranked = math.Inf(-1)

// entrant is a target that competes for a place in the result.
type entrant struct {
	rank, then float64
	key        uint64
	target     *glue.Target
}

func (e *entrant) beats(other *entrant) bool {
	if e.rank != other.rank {
		return e.rank > other.rank
	}
	if e.then != other.then {
		return e.then > other.then
	}
	return e.key < other.key
}

// rankOf takes true as 1 and false as 0, as HTCondor does.
func rankOf(v query.Value) float64 {
	if k := v.Kind(); k != query.Integer && k != query.Real && k != query.Boolean {
		return unranked
	}
	return finiteRank(v.Float())
}

func finiteRank(x float64) float64 {
	if !(math.Abs(x) <= math.MaxFloat64) { // NaN too
		return unranked
	}
	return x + 0 // not -0
}

// top keeps the best entrants. Once it is full it is a heap, with the worst of them first.
type top struct {
	limit int
	kept  []entrant
}

func (t *top) offer(e entrant) {
	switch {
	case len(t.kept) < t.limit:
		if t.kept = append(t.kept, e); len(t.kept) == t.limit {
			for i := t.limit/2 - 1; i >= 0; i-- {
				t.sink(i)
			}
		}
	case t.limit > 0 && e.beats(&t.kept[0]):
		t.kept[0] = e
		t.sink(0)
	}
}

func (t *top) sink(i int) {
	for {
		child := 2*i + 1
		if child+1 < len(t.kept) && t.kept[child].beats(&t.kept[child+1]) {
			child++
		}
		if child >= len(t.kept) || !t.kept[i].beats(&t.kept[child]) {
			return
		}
		t.kept[i], t.kept[child] = t.kept[child], t.kept[i]
		i = child
	}
}

func sortEntrants(entrants []entrant) {
	slices.SortFunc(entrants, func(a, b entrant) int {
		if a.beats(&b) {
			return -1
		}
		return 1
	})
}

// hitsOf sorts entrants, best first.
func hitsOf(entrants []entrant) []Hit {
	sortEntrants(entrants)
	hits := make([]Hit, len(entrants))
	for i, e := range entrants {
		if hits[i].Target = e.target; e.rank != unranked {
			hits[i].Rank, hits[i].Ranked = e.rank, true
		}
	}
	return hits
}
