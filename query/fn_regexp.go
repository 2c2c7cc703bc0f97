package query

import (
	"slices"
	"strings"
)

// withConstantPattern returns a copy of f that carries its regular expression
// ready compiled, if args fix it. Otherwise it returns f.
func (f *function) withConstantPattern(args []*Expr, work *budget) (*function, error) {
	isText := func(e *Expr) bool { return e.Op == OpLiteral && e.Value.kind == String }
	if f.options == 0 || !isText(args[0]) {
		return f, nil
	}
	options := ""
	if f.options < len(args) {
		if !isText(args[f.options]) {
			return f, nil
		}
		options = args[f.options].Value.Text()
	}
	compiled, err := compilePattern(args[0].Value.Text(), options, work)
	prepared := *f
	prepared.compiled = compiled
	return &prepared, err
}

// pattern returns the regular expression in the first argument, or nil if it is malformed.
func (c call) pattern(options string) *pattern {
	source := c.args[0].Text()
	if p := c.function.compiled; p != nil && p.source == source && p.options == options {
		return p
	}
	p, _ := compilePattern(source, options, &c.budget) // the language has only the one error
	return p
}

func matchRegexp(c call) Value {
	if !c.allAre(String) {
		return c.refusal()
	}
	p := c.pattern(c.optional(2, ""))
	if p == nil {
		return errorValue
	}
	return BoolValue(p.matches(c.args[1].Text(), &c.budget))
}

func regexpMember(c call) Value {
	list := c.args[1]
	if c.args[0].kind != String || list.kind != List || len(c.args) == 3 && c.args[2].kind != String {
		return c.refusal()
	}
	// Here HTCondor takes a malformed pattern as matching nothing.
	p := c.pattern(c.optional(2, ""))
	result := BoolValue(false)
	for i := range list.Len() {
		switch item := list.Index(i); {
		case item.kind == Undefined:
			result = item
		case item.kind != String:
			return errorValue
		case p != nil && p.matches(item.Text(), &c.budget):
			return BoolValue(true)
		}
	}
	return result
}

// substitution makes regexps, replace and replaceAll, which differ in the
// options that they imply: f keeps the text around a match, and g goes on after the first.
func substitution(implied string) func(call) Value {
	return func(c call) Value {
		if !c.allAre(String) {
			return c.refusal()
		}
		options := c.optional(3, "")
		p := c.pattern(options)
		if p == nil {
			return errorValue
		}
		options += implied
		return c.substitute(p, strings.Contains(options, "f"), strings.Contains(options, "g"))
	}
}

func (c call) substitute(p *pattern, keepRest, everywhere bool) Value {
	subject, template := widen(c.args[1].Text()), widen(c.args[2].Text())
	var out strings.Builder
	done := 0
	for _, groups := range p.find(subject, everywhere, &c.budget) {
		if keepRest {
			c.write(&out, subject[done:groups[0]])
		}
		if !c.expand(&out, template, subject, groups) {
			return errorValue
		}
		done = groups[1]
	}
	if keepRest {
		c.write(&out, subject[done:])
	}
	return StringValue(narrow(out.String()))
}

// expand writes template with \0 to \9 replaced by the groups of a match. It
// fails on a number beyond the last group that took part.
func (c call) expand(out *strings.Builder, template, subject string, groups []int) bool {
	for i := 0; i < len(template); i++ {
		piece := template[i : i+1]
		if piece == `\` && isDigit(byteAt(template, i+1)) {
			i++
			rest := groups[min(2*int(template[i]-'0'), len(groups)):]
			if !c.spend(len(rest)) || !slices.ContainsFunc(rest, func(offset int) bool { return offset >= 0 }) {
				return false
			}
			piece = subject[max(rest[0], 0):max(rest[1], 0)]
		}
		if !c.write(out, piece) {
			return false
		}
	}
	return true
}
