package api

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/internal/refusal"
)

// position is an item's place in a list other than of targets. Lists go by the number, and then by the text.
type position struct {
	number float64
	text   string
}

// named is the position of an item in a list that goes by names, the first counting most.
func named(names ...string) position { return position{text: strings.Join(names, "\x00")} }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.number, other.number), strings.Compare(p.text, other.text))
}

// window is the part of a list that a request wants.
type window struct {
	after *position // or nil, for the first page
	limit int
}

// window reads limit and cursor. The route's other parameters, except those that choose fields, are the query.
func (c *call) window(limit int) window {
	w := window{limit: c.count("limit", limit)}
	query := slices.DeleteFunc(slices.Clone(c.route.params), func(name string) bool {
		return name == "limit" || name == "cursor" || name == "fields" || name == "attributes"
	})
	if b := c.openCursor(c.text("cursor"), c.queryOf(query...)); len(b) >= 8 {
		w.after = &position{math.Float64frombits(binary.BigEndian.Uint64(b)), string(b[8:])}
	} else if b != nil {
		c.refuseCursor()
	}
	return w
}

// continueAt has the reply say that more items follow the one at a position.
func (c *call) continueAt(p position) {
	c.paging.next = append(binary.BigEndian.AppendUint64(nil, math.Float64bits(p.number)), p.text...)
}

// inWindow returns a window's items, in the order of their positions, of which no two may be alike.
func inWindow[T any](c *call, w window, items []T, at func(T) position) []T {
	type placed struct {
		position
		index int
	}
	var rest []placed
	for i, item := range items {
		if p := at(item); w.after == nil || p.compare(*w.after) > 0 {
			rest = append(rest, placed{p, i})
		}
	}
	slices.SortFunc(rest, func(a, b placed) int { return a.compare(b.position) })
	page := make([]T, min(w.limit, len(rest)))
	for i := range page {
		page[i] = items[rest[i].index]
	}
	if n := len(page); n > 0 && n < len(rest) {
		c.continueAt(rest[n-1].position)
	}
	return page
}

// walk pages a list whose order is not one of positions, so that a page can only begin where it finds the last item of the one before.
type walk struct {
	window
	call  *call
	last  position
	taken int
}

// takes is told each item of the list in turn, and reports whether it is in the page.
func (w *walk) takes(at func() position) bool {
	switch {
	case w.after != nil:
		if at() == *w.after {
			w.after = nil
		}
	case w.taken < w.limit:
		if w.taken++; w.taken == w.limit {
			w.last = at()
		}
		return true
	case w.limit > 0 && w.call.paging.next == nil:
		w.call.continueAt(w.last)
	}
	return false
}

// lost is, once the list has ended, the refusal of a cursor whose item was not in it.
func (w *walk) lost() error {
	if w.after == nil {
		return nil
	}
	return refusal.Conflict.Errorf("the last item of the page before has been removed since; start again without a cursor")
}
