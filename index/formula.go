package index

import (
	"math"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/query"
)

// formula is an expression of +, -, * and / over numeric fields and constants,
// which runs as one loop for each operation. Undefined and error are both NaN:
// neither is a rank, and arithmetic never turns either into a number.
type formula struct {
	op       query.Op
	field    *glue.Field
	constant query.Value
	args     []formula
}

// shape is what is known of all the numbers that a formula gave in one block.
type shape struct {
	integer bool
	largest float64 // a bound on the magnitude of integers
}

// exactIntegers is the magnitude up to which a float64 computes as an int64 does.
const exactIntegers = 1 << 53

// planFormula reports false for an expression that is not a formula.
func planFormula(e *query.Expr) (f formula, ok bool) {
	f.op = e.Op
	switch e.Op {
	case query.OpLiteral:
		f.constant = e.Value
		return f, e.Value.Kind() == query.Integer || e.Value.Kind() == query.Real
	case query.OpField:
		f.field = fieldOf(e)
		return f, f.field != nil
	case query.OpNeg, query.OpAdd, query.OpSub, query.OpMul, query.OpDiv:
		f.args = make([]formula, len(e.Args))
		for i, arg := range e.Args {
			if f.args[i], ok = planFormula(arg); !ok {
				return f, false
			}
		}
		return f, true
	}
	return f, false
}

// compute sets out to the formula's value on each of the rows. It reports false
// if the block's columns do not allow that.
func (f *formula) compute(b *block, rows []uint16, out []float64, spare *buffers) (s shape, ok bool) {
	switch f.op {
	case query.OpLiteral:
		fill(out, f.constant.Float())
		s = shape{f.constant.Kind() == query.Integer, math.Abs(f.constant.Float())}
	case query.OpField:
		return gather(b.column(f.field), rows, out)
	case query.OpNeg:
		if s, ok = f.args[0].compute(b, rows, out, spare); !ok {
			return s, false
		}
		negate(out, s.integer)
	default:
		left, ok := f.args[0].compute(b, rows, out, spare)
		if !ok {
			return s, false
		}
		operand := spare.take(len(rows))
		defer spare.giveBack()
		right, ok := f.args[1].compute(b, rows, operand, spare)
		if !ok {
			return s, false
		}
		s = combine(f.op, out, operand, left, right)
	}
	return s, !s.integer || s.largest < exactIntegers
}

func fill(out []float64, x float64) {
	for i := range out {
		out[i] = x
	}
}

func gather(c *column, rows []uint16, out []float64) (shape, bool) {
	if c.kind == query.Undefined {
		fill(out, math.NaN())
		return shape{}, true
	}
	if !c.isUniform() {
		return shape{}, false
	}
	numbers, codes, out := c.numbers, c.codes, out[:len(rows)]
	for i, row := range rows {
		out[i] = numbers[codes[row]]
	}
	return shape{c.kind == query.Integer, max(-c.span().low, c.span().high)}, true
}

func negate(xs []float64, integer bool) {
	for i, x := range xs {
		xs[i] = -x
	}
	if integer {
		dropSignOfZero(xs)
	}
}

// combine sets xs to "xs op ys".
func combine(op query.Op, xs, ys []float64, left, right shape) shape {
	s := shape{integer: left.integer && right.integer, largest: left.largest + right.largest}
	ys = ys[:len(xs)]
	switch op {
	case query.OpAdd:
		for i := range xs {
			xs[i] = unlessOverflow(xs[i] + ys[i])
		}
	case query.OpSub:
		for i := range xs {
			xs[i] = unlessOverflow(xs[i] - ys[i])
		}
	case query.OpMul:
		s.largest = left.largest * right.largest
		for i := range xs {
			xs[i] = unlessOverflow(xs[i] * ys[i])
		}
	default:
		s.largest = left.largest
		for i := range xs {
			xs[i] = unlessOverflow(xs[i] / ys[i])
		}
		for i := 0; s.integer && i < len(xs); i++ {
			xs[i] = math.Trunc(xs[i]) + 0*xs[i] // which is NaN for the -Inf of a division by zero
		}
	}
	if s.integer {
		dropSignOfZero(xs)
	}
	return s
}

// unlessOverflow follows HTCondor, for which +Inf is an error and -Inf is not.
func unlessOverflow(x float64) float64 {
	if x > math.MaxFloat64 {
		return math.NaN()
	}
	return x
}

// dropSignOfZero turns -0, which no integer is, into 0.
func dropSignOfZero(xs []float64) {
	for i := range xs {
		xs[i] += 0
	}
}

// buffers is a stack of scratch space, each buffer large enough for a block.
type buffers struct {
	all  []*[blockRows]float64
	used int
}

func (b *buffers) take(n int) []float64 {
	if b.used == len(b.all) {
		b.all = append(b.all, new([blockRows]float64))
	}
	b.used++
	return b.all[b.used-1][:n]
}

func (b *buffers) giveBack() { b.used-- }
