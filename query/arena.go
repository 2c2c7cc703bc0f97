package query

import "sync"

// Arena holds the trees of one short job, such as a request, in memory that the
// next one uses again. The nil Arena leaves trees to the garbage collector.
type Arena struct {
	builder // what is left; past it, nodes come from the heap

	nodeSpace [128]Expr
	linkSpace [128]*Expr
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena returns an empty arena, for one goroutine.
func NewArena() *Arena {
	a := arenas.Get().(*Arena)
	a.builder = newBuilder(len(a.nodeSpace), len(a.linkSpace))
	a.nodes.free, a.links.free = a.nodeSpace[:], a.linkSpace[:]
	return a
}

// Free ends the arena. No tree from it, and no record that one of them gave, may be used afterwards.
func (a *Arena) Free() {
	a.nodes.wipe(a.nodeSpace[:])
	a.links.wipe(a.linkSpace[:])
	a.builder = builder{}
	arenas.Put(a)
}

// lend returns a builder for a tree of about this size, which must be given back.
func (a *Arena) lend(nodes, links int) builder {
	if a == nil {
		return newBuilder(nodes, links)
	}
	return a.builder
}

func (a *Arena) giveBack(b *builder) {
	if a != nil {
		a.builder = *b
	}
}
