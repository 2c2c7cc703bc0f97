package catalog

import (
	"slices"

	"github.com/gluedex/gluedex/glue"
)

// A difference rebuilds a list of entries from an older one. It is a series of
// steps, each a number and its operands:
//
//	keep  first count               older entries as they are
//	edit  entry count (place value)…  an older entry with some values replaced
//	add   dn count (name value)…      a new entry
//
// A name is its number among the names so far, or their count and then its text.
// Steps name entries by position, so reading them needs no rule about DNs.
const (
	stepKeep = iota
	stepEdit
	stepAdd
)

type differenceWriter struct {
	out   []byte
	names map[string]int

	keepFrom, keepCount int // a run of unchanged entries that is not yet written
	before, after       []glue.Attribute
}

func encodeDifference(old, entries []glue.Entry) []byte {
	places := make(map[glue.DN]int, len(old))
	for i, e := range old {
		places[e.DN()] = i
	}
	w := differenceWriter{names: map[string]int{}}
	for _, e := range entries {
		i, found := places[e.DN()]
		if found && old[i] == e {
			w.keep(i)
			continue
		}
		w.flushKept()
		w.after = appendAttributes(w.after[:0], e)
		if !found || !w.edit(i, old[i]) {
			w.add(e.DN())
		}
	}
	w.flushKept()
	return w.out
}

func (w *differenceWriter) keep(i int) {
	if i != w.keepFrom+w.keepCount {
		w.flushKept()
		w.keepFrom = i
	}
	w.keepCount++
}

func (w *differenceWriter) flushKept() {
	if w.keepCount > 0 {
		w.out = appendNumber(appendNumber(append(w.out, stepKeep), w.keepFrom), w.keepCount)
		w.keepCount = 0
	}
}

// edit writes how w.after differs from an older entry, if it does only in its values.
func (w *differenceWriter) edit(i int, old glue.Entry) bool {
	w.before = appendAttributes(w.before[:0], old)
	if len(w.before) != len(w.after) {
		return false
	}
	changed := 0
	for place, a := range w.after {
		if a.Name != w.before[place].Name {
			return false
		}
		if a.Value != w.before[place].Value {
			changed++
		}
	}
	w.out = appendNumber(appendNumber(append(w.out, stepEdit), i), changed)
	for place, a := range w.after {
		if a.Value != w.before[place].Value {
			w.out = appendBytes(appendNumber(w.out, place), a.Value)
		}
	}
	return true
}

func (w *differenceWriter) add(dn glue.DN) {
	const usualEntry = 4 << 10
	if cap(w.out)-len(w.out) < usualEntry {
		w.out = slices.Grow(w.out, len(w.out)+2*usualEntry) // append alone would copy a whole site five times
	}
	w.out = appendNumber(appendBytes(append(w.out, stepAdd), string(dn)), len(w.after))
	for _, a := range w.after {
		if n, ok := w.names[a.Name]; ok {
			w.out = appendNumber(w.out, n)
		} else {
			w.out = appendBytes(appendNumber(w.out, len(w.names)), a.Name)
			w.names[a.Name] = len(w.names)
		}
		w.out = appendBytes(w.out, a.Value)
	}
}

func appendAttributes(attributes []glue.Attribute, e glue.Entry) []glue.Attribute {
	for name, value := range e.All() {
		attributes = append(attributes, glue.Attribute{Name: name, Value: value})
	}
	return attributes
}

type differenceReader struct {
	decoder
	names      []string
	attributes []glue.Attribute
}

func decodeCompressedDifference(old []glue.Entry, compressed []byte) ([]glue.Entry, error) {
	steps, err := decompress(compressed)
	if err != nil {
		return nil, err
	}
	return decodeDifference(old, steps)
}

func decodeDifference(old []glue.Entry, steps []byte) ([]glue.Entry, error) {
	r := differenceReader{decoder: decoder{rest: steps}}
	entries := make([]glue.Entry, 0, len(old))
	for len(r.rest) > 0 {
		switch r.number() {
		case stepKeep:
			first, _ := r.below(len(old))
			if count, ok := r.below(len(old) - first + 1); ok {
				entries = append(entries, old[first:first+count]...)
			}
		case stepEdit:
			if i, ok := r.below(len(old)); ok {
				entries = append(entries, r.edited(old[i]))
			}
		case stepAdd:
			entries = append(entries, r.added())
		default:
			r.fail()
		}
	}
	return entries, r.err
}

func (r *differenceReader) edited(old glue.Entry) glue.Entry {
	r.attributes = appendAttributes(r.attributes[:0], old)
	for n := r.number(); n > 0 && r.err == nil; n-- {
		if place, ok := r.below(len(r.attributes)); ok {
			r.attributes[place].Value = string(r.bytes())
		}
	}
	return glue.NewEntry(old.DN(), r.attributes)
}

func (r *differenceReader) added() glue.Entry {
	dn := glue.DN(r.bytes())
	r.attributes = r.attributes[:0]
	for n := r.number(); n > 0; n-- {
		name, ok := r.below(len(r.names) + 1)
		if !ok {
			break
		}
		if name == len(r.names) {
			r.names = append(r.names, string(r.bytes()))
		}
		r.attributes = append(r.attributes, glue.Attribute{Name: r.names[name], Value: string(r.bytes())})
	}
	return glue.NewEntry(dn, r.attributes)
}
