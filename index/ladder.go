package index

import "slices"

// stride is the most rows of several values that lie between two rungs of a ladder.
const stride = 32

// ladder narrows a set of rows to a range of a column's values, with a bitmap
// for each end. Its rungs stand between values, and each holds the rows below it.
// A range that ends between two rungs is mended row by row.
type ladder struct {
	marks []mark   // one before each distinct value, and one after the last
	order []uint16 // the rows that have a value, by value
	rungs []bitmap
	whole bool // every row has a value
}

// mark is a place in a ladder's order, with the rungs around it. They are one rung if it stands there.
type mark struct {
	at           uint16
	lower, upper rung
}

type rung struct {
	number, at uint16
}

// newLadder takes where in order each value starts, and then where the last ends.
func newLadder(order, starts []uint16, rows int) ladder {
	l := ladder{marks: make([]mark, len(starts)), order: order, whole: len(order) == rows}
	var last rung
	for i, at := range starts {
		if i > 0 && (i == len(starts)-1 || starts[i+1]-last.at > stride) {
			last = rung{last.number + 1, at}
		}
		l.marks[i] = mark{at: at, lower: last}
	}
	l.rungs = make([]bitmap, last.number+1)
	for i, m := range slices.Backward(l.marks) {
		if m.lower.at == m.at {
			last = m.lower
		}
		l.marks[i].upper = last
	}
	var below rung
	for _, m := range l.marks {
		if m.lower != below {
			rows := &l.rungs[m.lower.number]
			*rows = l.rungs[below.number]
			for _, row := range order[below.at:m.at] {
				rows.add(row)
			}
			below = m.lower
		}
	}
	return l
}

// distinct returns the number of values.
func (l *ladder) distinct() int { return len(l.marks) - 1 }

// keep removes the rows whose value's place is not at least from, and less than to.
func (l *ladder) keep(from, to int, rows *bitmap) {
	if from >= to {
		*rows = bitmap{}
		return
	}
	if to < l.distinct() || !l.whole {
		m := l.marks[to]
		rows.and(&l.rungs[m.upper.number])
		rows.removeEach(l.order[m.at:m.upper.at])
	}
	if from > 0 {
		m := l.marks[from]
		rows.andNot(&l.rungs[m.lower.number])
		rows.removeEach(l.order[m.lower.at:m.at])
	}
}
