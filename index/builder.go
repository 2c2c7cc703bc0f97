package index

import (
	"slices"

	"github.com/gluedex/gluedex/glue"
)

// Builder makes one [Index] after another from groups of targets, such as those
// of a site. The cost of a change follows the size of its group, not that of the
// index. The zero value is empty. It is for one goroutine.
type Builder struct {
	shelves []*shelf
	groups  map[string][]*run
}

// shelf is the changing state behind one block.
type shelf struct {
	runs  []*run
	size  int
	block *block // as last built
	// What has happened to its rows since: some were replaced in place, added at the end, or removed.
	replaced, added, removed bool
}

// run is a group's rows on one shelf. Only a group larger than a block has several.
type run struct {
	shelf   *shelf
	rows    []glue.Target
	changed bool
}

// Put replaces a group, or with no targets removes it. The targets must not change afterwards.
func (b *Builder) Put(group string, targets []glue.Target) {
	old := b.groups[group]
	var runs []*run
	for rows := range slices.Chunk(targets, blockRows) {
		if len(old) > 0 && len(old[0].rows) == len(rows) {
			r := old[0]
			r.rows, r.changed, r.shelf.replaced = rows, true, true
			runs, old = append(runs, r), old[1:]
		} else {
			runs = append(runs, &run{rows: rows})
		}
	}
	for _, r := range old {
		s := r.shelf
		s.runs = slices.DeleteFunc(s.runs, func(other *run) bool { return other == r })
		s.size, s.removed = s.size-len(r.rows), true
	}
	for _, r := range runs {
		if r.shelf == nil {
			b.shelve(r)
		}
	}
	if b.groups == nil {
		b.groups = map[string][]*run{}
	}
	if b.groups[group] = runs; runs == nil {
		delete(b.groups, group)
	}
}

// shelve puts a run on the first shelf that has room, which fills the gaps that others left.
func (b *Builder) shelve(r *run) {
	i := slices.IndexFunc(b.shelves, func(s *shelf) bool { return s.size+len(r.rows) <= blockRows })
	if i < 0 {
		i, b.shelves = len(b.shelves), append(b.shelves, &shelf{block: newBlock(nil)})
	}
	s := b.shelves[i]
	r.shelf, s.runs = s, append(s.runs, r)
	s.size, s.added = s.size+len(r.rows), true
}

// Index returns the index of all groups. It shares unchanged blocks with the one before.
func (b *Builder) Index() *Index {
	b.shelves = slices.DeleteFunc(b.shelves, func(s *shelf) bool { return s.size == 0 })
	ix := &Index{blocks: make([]*block, len(b.shelves))}
	for i, s := range b.shelves {
		switch {
		case s.replaced || s.removed:
			s.rebuild()
		case s.added:
			s.extend()
		}
		s.replaced, s.added, s.removed = false, false, false
		ix.blocks[i] = s.block
	}
	return ix
}

func (s *shelf) rebuild() {
	rows := make([]glue.Target, 0, s.size)
	var changed []uint16
	for _, r := range s.runs {
		for i := 0; r.changed && i < len(r.rows); i++ {
			changed = append(changed, uint16(len(rows)+i))
		}
		rows, r.changed = append(rows, r.rows...), false
	}
	if s.added || s.removed {
		s.block = newBlock(rows)
	} else {
		s.block = s.block.replaced(rows, changed)
	}
}

// extend appends the new runs in place, since no reader looks past the end of its own block.
func (s *shelf) extend() {
	rows, at := s.block.rows, 0
	for _, r := range s.runs {
		if at += len(r.rows); at > len(rows) {
			rows = append(rows, r.rows...)
		}
	}
	s.block = s.block.extended(rows)
}
