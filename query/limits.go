package query

// Expressions come from the network, so every dimension of them is bounded.
const (
	maxText    = 256 << 10 // bytes given to Parse
	maxNesting = 200       // brackets within brackets, and references through references
	maxHeight  = 10_000    // of a tree, which 1+1+…+1 reaches without nesting
	maxInlined = 1 << 18   // nodes that Bind copies out of the job's ad
	maxPattern = 100_000   // instructions in a compiled regular expression
)

// Work is counted in units of about a nanosecond. Prices also stand for
// memory: the budget buys a million nodes or 4 MiB of new text.
const (
	maxWork = 1 << 24

	nodeCost    = 16  // visiting a node, or making a list item
	newByteCost = 4   // producing a byte; reading one costs 1
	compileCost = 64  // an instruction of a regular expression
	patternCost = 256 // a byte of its source, which may be part of a large class
)

// budget is the work that an evaluation may still do. Once overdrawn it stays
// so, and the whole evaluation is an error whatever isError would make of it.
type budget struct{ left int64 }

// spend reports whether the work can be afforded.
func (b *budget) spend(work int) bool { return b.spendEach(1, work) }

// spendEach reports whether n pieces of work can be afforded.
func (b *budget) spendEach(n, work int) bool {
	b.left -= int64(n) * int64(work)
	return b.left >= 0
}

func (b *budget) exhaust() { b.left = -1 }

func (b *budget) exhausted() bool { return b.left < 0 }

// weight is the cost of reading v once, not counting lists inside lists.
func (v Value) weight() int {
	total := len(v.Text()) + v.Len()
	if !v.texts {
		for i := range v.Len() {
			total += len(v.Index(i).Text())
		}
	}
	return total
}
