package directory

import (
	"iter"
	"math/bits"
)

// bitset is a set of the rows of a shelf. Sets that meet have the same length.
type bitset []uint64

func wordsFor(rows int) int { return (rows + 63) / 64 }

func (s bitset) add(n int)      { s[n>>6] |= 1 << (n & 63) }
func (s bitset) remove(n int)   { s[n>>6] &^= 1 << (n & 63) }
func (s bitset) has(n int) bool { return s[n>>6]&(1<<(n&63)) != 0 }

// addRange adds the rows from start up to, but not including, end.
func (s bitset) addRange(start, end int) {
	for ; start < end && start&63 != 0; start++ {
		s.add(start)
	}
	for ; start+64 <= end; start += 64 {
		s[start>>6] = ^uint64(0)
	}
	if start < end {
		s[start>>6] |= 1<<(end-start) - 1
	}
}

func (s bitset) addEach(rows []int32) {
	for _, n := range rows {
		s.add(int(n))
	}
}

func (s bitset) addAll(other bitset) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s bitset) removeAll(other bitset) {
	for i, word := range other {
		s[i] &^= word
	}
}

func (s bitset) keep(other bitset) {
	for i, word := range other {
		s[i] &= word
	}
}

func (s bitset) empty() bool {
	for _, word := range s {
		if word != 0 {
			return false
		}
	}
	return true
}

// all yields the rows in order. The row just yielded may be removed.
func (s bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
