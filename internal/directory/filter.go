package directory

import (
	"slices"
	"strings"
)

// The limits on a filter, whether it comes as text or over LDAP.
const (
	MaxFilterDepth = 100
	MaxFilterTerms = 50_000
)

// Op is the kind of a filter. The values are the tags of RFC 4511.
type Op uint8

// The kinds of filter.
const (
	And Op = iota
	Or
	Not
	Equal
	Substrings
	GreaterOrEqual
	LessOrEqual
	Present
	Approximate
	Extensible
)

// Filter is an LDAP search filter. Where a filter is optional, nil passes every entry.
type Filter struct {
	Op Op
	// Terms are the operands of And and Or, or the one operand of Not.
	Terms []Filter
	// Attribute may be empty only in an Extensible filter that has a Rule.
	Attribute string
	Value     string
	// Pieces are the texts around the stars of Substrings: at least two, of
	// which the first and the last may be empty.
	Pieces []string
	// Rule and InDN are the matching rule and the ":dn" of Extensible.
	Rule string
	InDN bool
}

// Names returns the attribute names that the filter uses, as they are first
// spelled in it and without repeats.
func (f *Filter) Names() []string {
	if f == nil {
		return nil
	}
	return slices.Clip(f.appendNames(nil, map[string]bool{"": true}))
}

func (f *Filter) appendNames(names []string, seen map[string]bool) []string {
	if key := strings.ToLower(f.Attribute); !seen[key] {
		names, seen[key] = append(names, f.Attribute), true
	}
	for i := range f.Terms {
		names = f.Terms[i].appendNames(names, seen)
	}
	return names
}

// Matches reports whether LDAP finds the record with this filter.
func (f *Filter) Matches(r Record) bool {
	c := compile(f, overLDAP)
	return c.evaluate(r) == yes
}
