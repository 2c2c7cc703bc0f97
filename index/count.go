package index

import (
	"iter"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/query"
)

// Count yields each value that a field has on the targets that passed, undefined
// included, with how many have it. The field must not be timed.
func (s Selection) Count(f *glue.Field) iter.Seq2[query.Value, int] {
	return func(yield func(query.Value, int) bool) {
		c := s.block.column(f)
		var counts [blockRows]uint16
		for _, row := range s.Passed {
			counts[c.codes[row]]++
		}
		for code, n := range counts {
			if n > 0 && !yield(c.values[code], int(n)) {
				return
			}
		}
	}
}
