package auth

import (
	"sync"
	"sync/atomic"
)

// memoSize is far above the number of callers that are active at once.
const memoSize = 10_000

// memo remembers what was dear to work out. Reading takes no lock, and when it is full it starts again.
type memo[K comparable, V any] struct {
	values sync.Map
	size   atomic.Int32
}

func (m *memo[K, V]) get(key K) (V, bool) {
	found, _ := m.values.Load(key)
	value, ok := found.(V)
	return value, ok
}

func (m *memo[K, V]) put(key K, value V) {
	if m.size.Add(1) > memoSize {
		m.values.Clear()
		m.size.Store(1)
	}
	m.values.Store(key, value)
}
