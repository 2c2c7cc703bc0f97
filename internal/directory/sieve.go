package directory

import "sync"

// stacks keeps sieve.words from one search for the next.
var stacks = sync.Pool{New: func() any { return new([]uint64) }}

// sieve applies conditions to the rows of one shelf after another. Once stop
// has returned true, what it leaves in a set means nothing.
type sieve struct {
	stop  func() bool
	view  view
	shelf *shelf
	// words is a stack of sets, so that a search allocates for its deepest
	// filter and largest shelf, and not for each term and shelf.
	words []uint64
}

// open turns to a shelf, and returns an empty set of its rows. Earlier sets are lost.
func (v *sieve) open(s *shelf) bitset {
	v.shelf, v.words = s, v.words[:0]
	return v.push(wordsFor(s.size()))
}

// push returns an empty set from the top of the stack.
func (v *sieve) push(words int) bitset {
	top := len(v.words)
	if top+words > cap(v.words) {
		v.words = make([]uint64, top, 4*(top+words)) // the sets in use stay where they are
	}
	v.words = v.words[:top+words]
	clear(v.words[top:])
	return v.words[top:]
}

func (v *sieve) pop(s bitset) { v.words = v.words[:len(v.words)-len(s)] }

// narrow keeps those of the rows on which the condition is want, which is yes
// or no. Asking for either one is how undefined comes to be neither.
func (v *sieve) narrow(rows bitset, c *condition, want truth) {
	switch {
	case c.op == invalid:
		clear(rows)
	case c.op == Not:
		v.narrow(rows, &c.terms[0], -want)
	case c.op == And && want == yes, c.op == Or && want == no:
		for i := 0; i < len(c.terms) && !rows.empty() && !v.stop(); i++ {
			v.narrow(rows, &c.terms[i], want)
		}
	case c.op == And, c.op == Or:
		v.narrowToAny(rows, c.terms, want)
	case c.indexed:
		passing := v.push(len(rows))
		v.shelf.column(c.attribute).mark(c, passing)
		if want == yes {
			rows.keep(passing)
		} else {
			rows.removeAll(passing)
		}
		v.pop(passing)
	default:
		v.scan(rows, c, want)
	}
}

// narrowToAny keeps those of the rows on which at least one of the terms is want.
func (v *sieve) narrowToAny(rows bitset, terms []condition, want truth) {
	found := v.push(len(rows))
	for i := 0; i < len(terms) && !v.stop(); i++ {
		term := &terms[i]
		if term.indexed && want == yes {
			// The work follows the rows found, which matters in an Or of thousands of IDs.
			v.shelf.column(term.attribute).mark(term, found)
			continue
		}
		open := v.push(len(rows))
		copy(open, rows)
		open.removeAll(found)
		v.narrow(open, term, want)
		found.addAll(open)
		v.pop(open)
	}
	rows.keep(found)
	v.pop(found)
}

// scan narrows by a comparison that no column answers.
func (v *sieve) scan(rows bitset, c *condition, want truth) {
	v.shelf.visit(rows, func(n int, b *branch, l *layout, r row) bool {
		record := b.served(l, r)
		if v.view == overHTTP {
			record = b.published(r)
		}
		if c.evaluate(record) != want {
			rows.remove(n)
		}
		return !v.stop()
	})
}
