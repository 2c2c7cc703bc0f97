package query

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// String returns e in ClassAd syntax, with no more parentheses than it needs.
// A tree from [Parse] parses back to the same tree.
func (e *Expr) String() string { return string(appendExpr(nil, e, levelCond)) }

// appendExpr prints e in a place that takes operators of the given level or tighter.
func appendExpr(out []byte, e *Expr, level int) []byte {
	own := e.Op.level()
	switch {
	case own < level:
		return appendParenthesized(out, e)
	case own == levelOperand:
		return appendOperand(out, e)
	case own == levelUnary:
		return appendUnary(out, e)
	case e.Op == OpCond:
		out = append(appendExpr(out, e.Args[0], levelOr), " ? "...)
		out = append(appendExpr(out, e.Args[1], levelCond), " : "...)
		return appendExpr(out, e.Args[2], levelCond)
	}
	left, right := own, own+1
	switch e.Op {
	case OpElvis:
		left, right = right, left
	case OpAnd, OpOr:
		left = right // without parentheses, a nested run would join this one
	}
	out = appendExpr(out, e.Args[0], left)
	for _, arg := range e.Args[1:] {
		out = append(append(append(out, ' '), operators[e.Op].symbol...), ' ')
		out = appendExpr(out, arg, right)
	}
	return out
}

func appendParenthesized(out []byte, e *Expr) []byte {
	return append(appendExpr(append(out, '('), e, levelCond), ')')
}

func appendUnary(out []byte, e *Expr) []byte {
	out = append(out, operators[e.Op].symbol...)
	start := len(out)
	out = appendExpr(out, e.Args[0], levelUnary)
	if e.Op == OpNeg && isDigit(out[start]) {
		out = slices.Insert(out, start, ' ') // or the sign would become part of the number
	}
	return out
}

func appendOperand(out []byte, e *Expr) []byte {
	switch e.Op {
	case OpLiteral:
		return appendLiteral(out, e)
	case OpName:
		return appendName(out, e.Name)
	case OpField:
		return appendField(out, e)
	case OpSelect:
		if base := e.Args[0]; base.Op == OpLiteral && base.Value.kind == Integer {
			out = appendParenthesized(out, base) // or the dot would be a decimal point
		} else {
			out = appendExpr(out, base, levelOperand)
		}
		return appendName(append(out, '.'), e.Name)
	case OpIndex:
		return appendSequence(appendExpr(out, e.Args[0], levelOperand), '[', e.Args[1:], "", ']')
	case OpList:
		return appendSequence(out, '{', e.Args, ", ", '}')
	case OpRecord:
		return appendSequence(out, '[', e.Args, "; ", ']')
	case OpAttribute:
		return appendExpr(append(appendName(out, e.Name), " = "...), e.Args[0], levelCond)
	case OpCall:
		return appendSequence(appendName(out, e.Name), '(', e.Args, ", ", ')')
	}
	return appendValue(out, errorValue)
}

func appendLiteral(out []byte, e *Expr) []byte {
	switch {
	case e.Value.record() == theTarget && e.Name != "":
		return append(out, e.Name...)
	// The usual real("INF") would parse back as a call.
	case math.IsInf(e.Value.Float(), 1):
		return append(out, "1e999"...)
	case math.IsInf(e.Value.Float(), -1):
		return append(out, "-1e999"...)
	}
	return appendValue(out, e.Value)
}

func appendField(out []byte, e *Expr) []byte {
	if e.spelling != nil {
		return appendOperand(out, e.spelling)
	}
	for i, name := range strings.Split(e.writtenName(), ".") {
		if i > 0 {
			out = append(out, '.')
		}
		out = appendName(out, name)
	}
	return out
}

// writtenName returns an OpField's name in its original case, where that is known.
func (e *Expr) writtenName() string {
	if e.Value.kind == String {
		return e.Value.Text()
	}
	return e.Name
}

func appendSequence(out []byte, open byte, items []*Expr, separator string, closer byte) []byte {
	out = append(out, open)
	for i, item := range items {
		if i > 0 {
			out = append(out, separator...)
		}
		out = appendExpr(out, item, levelCond)
	}
	return append(out, closer)
}

// appendName quotes a name that would not be read as one otherwise.
func appendName(out []byte, name string) []byte {
	kind, _, _ := classifyWord(name)
	if kind == tokenName && isNameStart(byteAt(name, 0)) && skipWhile(name, 0, isNamePart) == len(name) {
		return append(out, name...)
	}
	return appendQuoted(out, name, '\'', unicode.MaxRune)
}
