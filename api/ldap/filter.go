package ldap

import "github.com/gluedex/gluedex/internal/directory"

// decodeFilter reads a filter at this depth, and adds its terms to a count.
func decodeFilter(d *decoder, depth int, terms *int) directory.Filter {
	if depth > directory.MaxFilterDepth {
		d.fail("the filter is nested more than %d deep", directory.MaxFilterDepth)
	}
	if *terms++; *terms > directory.MaxFilterTerms {
		d.fail("the filter has more than %d terms", directory.MaxFilterTerms)
	}
	tag, content := d.any()
	if tag == contextual|byte(directory.Present) {
		return directory.Filter{Op: directory.Present, Attribute: content.rest}
	}
	f := directory.Filter{Op: directory.Op(tag ^ (contextual | constructed))}
	switch f.Op {
	case directory.And, directory.Or, directory.Not:
		for content.more() {
			f.Terms = append(f.Terms, decodeFilter(&content, depth+1, terms))
		}
		if f.Op == directory.Not && len(f.Terms) != 1 {
			d.fail("a NOT has %d operands", len(f.Terms))
		}
	case directory.Equal, directory.GreaterOrEqual, directory.LessOrEqual, directory.Approximate:
		f.Attribute, f.Value = content.text(tagString), content.text(tagString)
	case directory.Substrings:
		f.Attribute, f.Pieces = content.text(tagString), decodePieces(content.element(tagSequence))
	case directory.Extensible:
		decodeExtensible(content, &f)
	default:
		d.fail("no filter has the tag %#x", tag)
	}
	return f
}

func decodePieces(d decoder) []string {
	const initial, middle, final = contextual, contextual | 1, contextual | 2
	if !d.more() {
		d.fail("a substring filter is empty")
	}
	pieces := []string{d.optionalText(initial)}
	for d.at(middle) {
		pieces = append(pieces, d.text(middle))
	}
	if pieces = append(pieces, d.optionalText(final)); d.more() {
		d.fail("the pieces of a substring filter are out of order")
	}
	return pieces
}

func decodeExtensible(d decoder, f *directory.Filter) {
	const rule, attribute, value, inDN = contextual | 1, contextual | 2, contextual | 3, contextual | 4
	f.Rule, f.Attribute, f.Value = d.optionalText(rule), d.optionalText(attribute), d.text(value)
	f.InDN = d.at(inDN) && d.boolean(inDN)
}
