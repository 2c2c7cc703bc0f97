package broker

import (
	"math"
	"math/rand/v2"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index"
)

// fuzzyOdds is how much likelier the highest rank is to be drawn than the lowest.
const fuzzyOdds = 10

// fuzzy is JDL's FuzzyRank: it draws targets one by one, with odds that grow with their ranks.
type fuzzy struct{}

func (fuzzy) name() string { return "fuzzy" }

func (fuzzy) rank(_ Grid, r Request, hits []index.Hit) (ranking, error) {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, hit := range hits {
		if hit.Ranked {
			lowest, highest = min(lowest, hit.Rank), max(highest, hit.Rank)
		}
	}
	// Sorting by odds over an exponential variate is the same as drawing without replacement.
	random := rand.New(rand.NewPCG(r.Seed, 0))
	ranks := make(map[*glue.Target]float64, len(hits))
	for i, hit := range hits {
		odds := 1.0
		if hit.Ranked && highest > lowest {
			odds = math.Pow(fuzzyOdds, (hit.Rank/2-lowest/2)/(highest/2-lowest/2))
		}
		ranks[hit.Target], hits[i].Rank = hit.Rank, odds/random.ExpFloat64()
	}
	sortByRank(hits)
	for i := range hits {
		hits[i].Rank = ranks[hits[i].Target]
	}
	return ranking{hits: hits}, nil
}
