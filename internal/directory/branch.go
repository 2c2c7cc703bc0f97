package directory

import (
	"iter"
	"strings"
	"sync/atomic"

	"github.com/gluedex/gluedex/glue"
)

// branch is the subtree of one site in one tree.
type branch struct {
	key   string
	parts []*part // by precedence, and at least one
	built atomic.Pointer[layout]
}

// layout is a branch as rows. Each row is followed by its descendants, so a
// subtree is a range of rows, and row 0 is the root. It depends on the parts
// only through their order and their DNs, unless it has altered rows.
type layout struct {
	rows []row
	// made holds the entries that LDAP serves but no source published.
	made    []glue.Entry
	altered bool
}

// row is one DN of a branch.
type row struct {
	part, member int32
	made         int32 // a place in layout.made, for the kinds that have one
	end          int32 // the row after its last descendant
	kind         kind
}

// kind says how what LDAP serves for a row relates to what was published.
type kind uint8

const (
	asPublished kind = iota
	altered          // published, but LDAP serves a made entry instead
	supplied         // a missing parent, for which LDAP serves a made entry
	gap              // a missing parent that can be the base of a search, but is never found
)

func (b *branch) root() glue.DN { return b.parts[0].root }

// layout builds the rows on first use. Searches that race build the same rows.
func (b *branch) layout() *layout {
	l := b.built.Load()
	if l == nil {
		l = arrange(b)
		b.built.Store(l)
	}
	return l
}

// published returns a row of kind asPublished or altered as its source gave it.
func (b *branch) published(r row) Record {
	p := b.parts[r.part]
	e := p.source.Entries[p.members[r.member].entry]
	return Record{Entry: e, Root: e.DN(), Modified: p.source.Pushed}
}

// served returns a row as LDAP serves it.
func (b *branch) served(l *layout, r row) Record {
	p := b.parts[r.part]
	record := Record{Root: b.root(), Modified: p.source.Pushed}
	if r.kind >= supplied {
		record.Entry = l.made[r.made]
		record.Below = strings.TrimSuffix(string(record.Entry.DN()), string(record.Root))
		return record
	}
	m := p.members[r.member]
	if r.kind == altered {
		record.Entry = l.made[r.made]
	} else {
		record.Entry = p.source.Entries[m.entry]
	}
	record.Below = string(record.Entry.DN()[:m.below])
	return record
}

// children yields the rows just below a row.
func (l *layout) children(parent int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := parent + 1; n < int(l.rows[parent].end) && yield(n); {
			n = int(l.rows[n].end)
		}
	}
}

// node is a row that has no place in the order yet.
type node struct {
	row
	below    string
	children []int
}

// arrange lays a branch out. Children keep the order in which they were published.
func arrange(b *branch) *layout {
	l := &layout{}
	nodes := make([]node, 0, len(b.parts[0].members))
	byKey := make(map[string]int, cap(nodes))
	for i, p := range b.parts {
		for j, m := range p.members {
			e := p.source.Entries[m.entry]
			n := node{row: row{part: int32(i), member: int32(j)}, below: string(e.DN()[:m.below])}
			key := strings.ToLower(n.below)
			if _, taken := byKey[key]; taken {
				continue
			}
			if served := alter(e, p, n.below == ""); served != e {
				n.kind, n.made, l.altered = altered, l.add(served), true
			}
			byKey[key], nodes = len(nodes), append(nodes, n)
		}
	}
	for i := 0; i < len(nodes); i++ { // a missing parent is appended, and needs a parent in turn
		_, above, ok := strings.Cut(nodes[i].below, ",")
		if !ok {
			continue
		}
		key := strings.ToLower(above)
		parent, ok := byKey[key]
		if !ok {
			e, kind := supply(glue.DN(above) + b.root())
			parent, nodes = len(nodes), append(nodes, node{row: row{kind: kind, made: l.add(e)}, below: above})
			byKey[key] = parent
		}
		nodes[parent].children = append(nodes[parent].children, i)
	}
	l.rows = make([]row, 0, len(nodes))
	l.appendSubtree(nodes, byKey[""])
	return l
}

func (l *layout) add(e glue.Entry) int32 {
	l.made = append(l.made, e)
	return int32(len(l.made) - 1)
}

func (l *layout) appendSubtree(nodes []node, top int) {
	at := len(l.rows)
	l.rows = append(l.rows, nodes[top].row)
	for _, child := range nodes[top].children {
		l.appendSubtree(nodes, child)
	}
	l.rows[at].end = int32(len(l.rows))
}
