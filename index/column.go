package index

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/query"
)

// stride is the number of rows between two of a column's prefix bitmaps.
const stride = 32

// column is one field of one block's rows.
type column struct {
	field *glue.Field
	// kind is that of all known values: Undefined if there are none, and Error
	// if they differ. Integers among reals make it Real, with mixed set.
	kind  query.Kind
	mixed bool
	known bitmap

	values []query.Value // distinct, and in order if they have one; undefined comes last
	codes  []uint16      // for each row, the place of its value

	// Where values have an order:
	order    []uint16 // the known rows, by value
	starts   []uint16 // for each value, where its rows start in order
	prefixes []bitmap // prefixes[i] holds order[:i*stride]

	// Where they are numbers or booleans:
	sorted  []float64 // values, packed for searching
	numbers []float64 // for each row, its value or NaN

	// Where they are lists of strings: the rows that have each item, by its lower case.
	postings map[string][]*bitmap
}

func newColumn(f *glue.Field, rows []glue.Target) *column {
	c := &column{field: f, codes: make([]uint16, len(rows))}
	var distinct dictionary
	for row := range rows {
		v := f.Value(&rows[row], time.Time{})
		c.codes[row] = distinct.code(v)
		if v.Kind() != query.Undefined {
			c.known.add(uint16(row))
			c.admit(v.Kind())
		}
	}
	c.values = distinct.values
	switch c.kind {
	case query.Integer, query.Real, query.Boolean:
		c.sortValues(func(a, b query.Value) int { return cmp.Compare(a.Float(), b.Float()) })
		c.packNumbers()
	case query.String:
		c.sortValues(func(a, b query.Value) int { return query.CompareFold(a.Text(), b.Text()) })
	case query.List:
		c.postItems()
	}
	return c
}

func (c *column) admit(kind query.Kind) {
	isNumber := func(k query.Kind) bool { return k == query.Integer || k == query.Real }
	switch {
	case c.kind == query.Undefined, c.kind == kind:
		c.kind = kind
	case isNumber(c.kind) && isNumber(kind):
		c.kind, c.mixed = query.Real, true
	default:
		c.kind = query.Error
	}
}

// sortValues puts the values in order, and the rows in the order of their values.
func (c *column) sortValues(compare func(a, b query.Value) int) {
	var byValue, undefined []uint16
	for code, v := range c.values {
		if v.Kind() == query.Undefined {
			undefined = append(undefined, uint16(code))
		} else {
			byValue = append(byValue, uint16(code))
		}
	}
	slices.SortFunc(byValue, func(a, b uint16) int { return compare(c.values[a], c.values[b]) })
	values, recode := make([]query.Value, len(c.values)), make([]uint16, len(c.values))
	for code, old := range append(byValue, undefined...) {
		values[code], recode[old] = c.values[old], uint16(code)
	}
	c.values = values

	c.starts = make([]uint16, len(values)+1)
	for row, old := range c.codes {
		c.codes[row] = recode[old]
		c.starts[recode[old]+1]++
	}
	for code := range values {
		c.starts[code+1] += c.starts[code]
	}
	c.starts = c.starts[:len(byValue)+1]
	next := slices.Clone(c.starts)
	c.order = make([]uint16, c.starts[len(byValue)])
	for row := range c.known.rows() {
		c.order[next[c.codes[row]]] = row
		next[c.codes[row]]++
	}
	c.makePrefixes()
}

func (c *column) makePrefixes() {
	c.prefixes = make([]bitmap, len(c.order)/stride+1)
	for i := 1; i < len(c.prefixes); i++ {
		c.prefixes[i] = c.prefixes[i-1]
		for _, row := range c.order[(i-1)*stride : i*stride] {
			c.prefixes[i].add(row)
		}
	}
}

func (c *column) packNumbers() {
	c.sorted = make([]float64, len(c.starts)-1)
	for code := range c.sorted {
		c.sorted[code] = c.values[code].Float()
	}
	c.numbers = make([]float64, len(c.codes))
	for row, code := range c.codes {
		if c.numbers[row] = math.NaN(); int(code) < len(c.sorted) {
			c.numbers[row] = c.sorted[code]
		}
	}
}

// postItems indexes each distinct list once, however many rows share it.
func (c *column) postItems() {
	rowsOf := make([]bitmap, len(c.values))
	for row, code := range c.codes {
		rowsOf[code].add(uint16(row))
	}
	postings := map[string][]*bitmap{}
	for code, list := range c.values {
		for i := range list.Len() {
			item := list.Index(i)
			if item.Kind() != query.String {
				return
			}
			key := lowerASCII(item.Text())
			postings[key] = append(postings[key], &rowsOf[code])
		}
	}
	// A rare item points at its lists' rows; a common one is worth a bitmap of its own.
	for key, parts := range postings {
		if len(parts) > 2 {
			merged := new(bitmap)
			for _, part := range parts {
				merged.or(part)
			}
			postings[key] = []*bitmap{merged}
		}
	}
	c.postings = postings
}

// compare sets out to the rows on which "value op constant" is true. It reports
// false if the two cannot be compared by the column's order.
func (c *column) compare(op query.Op, constant query.Value, out *bitmap) bool {
	var below, upTo int // how many values are less than the constant, and not greater
	switch {
	case c.kind == query.Undefined:
		*out = bitmap{}
		return true
	case c.kind == query.String && constant.Kind() == query.String:
		n, text := len(c.starts)-1, constant.Text()
		below = sort.Search(n, func(i int) bool { return query.CompareFold(c.values[i].Text(), text) >= 0 })
		for upTo = below; upTo < n && query.CompareFold(c.values[upTo].Text(), text) == 0; {
			upTo++
		}
	case c.numbers != nil && constant.Kind() != query.String:
		below, _ = slices.BinarySearch(c.sorted, constant.Float())
		for upTo = below; upTo < len(c.sorted) && c.sorted[upTo] == constant.Float(); {
			upTo++
		}
	default:
		return false
	}

	if op == query.OpLt || op == query.OpGe {
		upTo = below
	}
	c.firstValues(upTo, out)
	if op == query.OpEq || op == query.OpNe {
		var less bitmap
		c.firstValues(below, &less)
		out.andNot(&less)
	}
	if op == query.OpGe || op == query.OpGt || op == query.OpNe {
		out.invertWithin(&c.known)
	}
	return true
}

// firstValues sets out to the rows that have one of the n least values.
func (c *column) firstValues(n int, out *bitmap) {
	end := int(c.starts[n])
	*out = c.prefixes[end/stride]
	for _, row := range c.order[end/stride*stride : end] {
		out.add(row)
	}
}

// member sets out to the rows whose list has an item, given in lower case. It
// reports false if the values are not lists of strings.
func (c *column) member(item string, out *bitmap) bool {
	*out = bitmap{}
	for _, part := range c.postings[item] {
		out.or(part)
	}
	return c.postings != nil || c.kind == query.Undefined
}
