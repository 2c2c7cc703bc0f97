package index

import (
	"math/rand/v2"
	"testing"
)

func TestThisProcessorsKernelsAgreeWithThePlainOnes(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var a, b bitmap
		for i := range a {
			a[i], b[i] = dice.Uint64()>>dice.IntN(65), dice.Uint64()<<dice.IntN(65)
		}
		and, plainAnd, andNot, plainAndNot := a, a, a, a
		and.and(&b)
		plainAnd.plainAnd(&b)
		andNot.andNot(&b)
		plainAndNot.plainAndNot(&b)
		if and != plainAnd || andNot != plainAndNot || a.count() != a.plainCount() {
			t.Fatalf("the kernels differ on %x and %x", a, b)
		}
	}
}
