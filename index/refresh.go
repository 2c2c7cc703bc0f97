package index

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/query"
)

// refreshed returns the column for rows of which only some have changed. A
// refresh moves a few counters, so a column of numbers is not read and sorted
// again: the changed rows are merged into the order that the others have.
func (c *column) refreshed(rows []glue.Target, changed []uint16) *column {
	if c.holds(rows, changed) {
		return c
	}
	if !c.isUniform() {
		return newColumn(c.field, rows)
	}
	next := &column{field: c.field, kind: c.kind, known: c.known, numbers: slices.Clone(c.numbers)}
	var arrivals []uint16
	for _, row := range changed {
		next.known.remove(row)
		switch v := c.field.Value(&rows[row], time.Time{}); v.Kind() {
		case query.Undefined:
			next.numbers[row] = math.NaN()
		case c.kind:
			next.numbers[row], arrivals = v.Float(), append(arrivals, row)
		default:
			return newColumn(c.field, rows)
		}
	}
	slices.SortFunc(arrivals, func(a, b uint16) int { return cmp.Compare(next.numbers[a], next.numbers[b]) })

	order := make([]uint16, 0, len(c.order)+len(arrivals))
	waiting := arrivals
	for _, row := range c.order {
		if !next.known.has(row) {
			continue
		}
		for len(waiting) > 0 && next.numbers[waiting[0]] < next.numbers[row] {
			order, waiting = append(order, waiting[0]), waiting[1:]
		}
		order = append(order, row)
	}
	if order = append(order, waiting...); len(order) == 0 {
		return newColumn(c.field, rows)
	}
	for _, row := range arrivals {
		next.known.add(row)
	}
	next.codeNumbers(order, len(c.sorted)+len(arrivals))
	return next
}

// codeNumbers finds the distinct values, of which there are at most so many, given the rows in their order.
func (c *column) codeNumbers(order []uint16, most int) {
	starts := make([]uint16, 0, most+1)
	c.values, c.sorted, c.codes = make([]query.Value, 0, most+1), make([]float64, 0, most), make([]uint16, len(c.numbers))
	for at, row := range order {
		if x := c.numbers[row]; at == 0 || math.Float64bits(x) != math.Float64bits(c.sorted[len(c.sorted)-1]) {
			v := query.RealValue(x)
			if c.kind == query.Integer {
				v = query.IntValue(int64(x))
			}
			c.values, c.sorted, starts = append(c.values, v), append(c.sorted, x), append(starts, uint16(at))
		}
		c.codes[row] = uint16(len(c.sorted) - 1)
	}
	c.values = append(c.values, query.Value{})
	for row := range c.codes {
		if !c.known.has(uint16(row)) {
			c.codes[row] = uint16(len(c.sorted))
		}
	}
	c.ladder = newLadder(order, append(starts, uint16(len(order))), len(c.codes))
}

// holds reports whether the column is still right for these rows.
func (c *column) holds(rows []glue.Target, changed []uint16) bool {
	for _, row := range changed {
		if !identical(c.values[c.codes[row]], c.field.Value(&rows[row], time.Time{})) {
			return false
		}
	}
	return true
}
