package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gluedex/gluedex/glue"
)

var schemaField, _ = glue.LookupField("schema")

// serveQueues puts into the index, for each queue that a source had or has, the
// targets of whichever source now serves it. Either of old and s may be nil.
func (d *draft) serveQueues(name string, old, s *Source) {
	var keys []string
	for _, source := range []*Source{old, s} {
		if source != nil {
			keys = slices.AppendSeq(keys, maps.Keys(source.queues))
		}
	}
	slices.Sort(keys)

	contests, copied := d.next.contests, false
	for _, key := range slices.Compact(keys) {
		before := d.claims[key]
		claims := slices.DeleteFunc(slices.Clone(before), func(other string) bool { return other == name })
		if s != nil && s.queues[key] != nil {
			claims = append(claims, name)
		}
		slices.SortFunc(claims, func(a, b string) int { return comparePrecedence(d.next.Source(a), d.next.Source(b), key) })

		var served []glue.Target
		if len(before) > 0 && before[0] == name {
			served = old.queues[key]
		} else if len(before) > 0 {
			served = d.next.Source(before[0]).queues[key]
		}
		if d.claims[key] = claims; len(claims) == 0 {
			delete(d.claims, key)
			d.serve(key, "", served, nil)
		} else if claims[0] == name || before[0] != claims[0] {
			d.serve(key, claims[0], served, d.next.Source(claims[0]).queues[key])
		}

		if max(len(before), len(claims)) < 2 || slices.Equal(before, claims) {
			continue
		}
		if !copied {
			contests, copied = make(map[string][]string, len(contests)+1), true
			maps.Copy(contests, d.next.contests)
		}
		if contests[key] = claims; len(claims) < 2 {
			delete(contests, key)
		}
	}
	d.next.contests = contests
}

func (d *draft) serve(queue, source string, before, after []glue.Target) {
	d.index.Put(queue, after)
	d.noteServed(queue, source, before, after)
}

// comparePrecedence orders the sources of one queue: fresh before stale, a
// site's own before an aggregate, GLUE 2 before GLUE 1, and then by name.
func comparePrecedence(a, b *Source, queue string) int {
	demerits := func(s *Source) int {
		t := &s.queues[queue][0]
		inGLUE1 := schemaField.Value(t, time.Time{}).Text() == "glue1"
		n := 0
		for _, demerit := range []bool{t.Stale, s.Aggregate(), inGLUE1} {
			if n *= 2; demerit {
				n++
			}
		}
		return n
	}
	return cmp.Or(demerits(a)-demerits(b), strings.Compare(a.Name, b.Name))
}
