package query

import "math"

// worst returns error if any of the values is one, and otherwise undefined.
func worst(values ...Value) Value {
	for _, v := range values {
		if v.kind == Error {
			return v
		}
	}
	return Value{}
}

// whole returns an Integer, or a Boolean as 0 or 1.
func (v Value) whole() int64 { return int64(v.bits) }

// offset returns an Integer used as a position, of which HTCondor keeps 32 bits.
func (v Value) offset() int { return int(int32(v.Int())) }

func unary(op Op, v Value) Value {
	switch {
	case v.isExceptional():
		return v
	case op == OpNot && v.isNumeric():
		return BoolValue(!v.Truthy())
	case op == OpPlus && (v.kind == Integer || v.kind == Real):
		return v
	case op == OpNeg && v.kind == Integer:
		return IntValue(-v.Int())
	case op == OpNeg && v.kind == Real:
		return RealValue(-v.Float())
	case op == OpBitNot && v.kind == Integer:
		return IntValue(^v.Int())
	}
	return errorValue
}

// binary applies an operator that needs both of its operands.
func binary(op Op, a, b Value) Value {
	switch {
	case op == OpIs:
		return identical(a, b)
	case op == OpIsnt:
		return unary(OpNot, identical(a, b))
	case a.isExceptional() || b.isExceptional():
		return worst(a, b)
	}
	switch op {
	case OpEq, OpNe, OpLt, OpLe, OpGt, OpGe:
		return comparison(op, a, b)
	case OpAdd, OpSub, OpMul, OpDiv, OpMod:
		return arithmetic(op, a, b)
	}
	return bitwise(op, a, b)
}

// identical is =?=, which converts nothing and minds the case of strings.
func identical(a, b Value) Value {
	if a.kind != b.kind {
		return BoolValue(false)
	}
	switch a.kind {
	case String:
		return BoolValue(a.Text() == b.Text())
	case Real:
		return BoolValue(a.Float() == b.Float())
	case List, Record:
		return errorValue
	}
	return BoolValue(a.bits == b.bits)
}

func comparison(op Op, a, b Value) Value {
	switch {
	case a.kind == String && b.kind == String:
		return BoolValue(holds(op, CompareFold(a.Text(), b.Text()), 0))
	case !a.isNumeric() || !b.isNumeric():
		return errorValue
	case a.kind == Real || b.kind == Real:
		return BoolValue(holds(op, a.Float(), b.Float()))
	}
	return BoolValue(holds(op, a.whole(), b.whole()))
}

func holds[T int | int64 | float64](op Op, a, b T) bool {
	switch op {
	case OpEq:
		return a == b
	case OpNe:
		return a != b
	case OpLt:
		return a < b
	case OpLe:
		return a <= b
	case OpGt:
		return a > b
	}
	return a >= b
}

func arithmetic(op Op, a, b Value) Value {
	switch {
	case !a.isNumeric() || !b.isNumeric():
		return errorValue
	case a.kind == Real || b.kind == Real:
		return realArithmetic(op, a.Float(), b.Float())
	}
	return integerArithmetic(op, a.whole(), b.whole())
}

// integerArithmetic wraps around, except that the one division that overflows saturates.
func integerArithmetic(op Op, a, b int64) Value {
	switch {
	case op == OpAdd:
		return IntValue(a + b)
	case op == OpSub:
		return IntValue(a - b)
	case op == OpMul:
		return IntValue(a * b)
	case b == 0:
		return errorValue
	case op == OpMod:
		return IntValue(a % b)
	case a == math.MinInt64 && b == -1:
		return IntValue(math.MaxInt64)
	}
	return IntValue(a / b)
}

// realArithmetic follows IEEE 754, except that HTCondor turns a result of
// +Inf, though not of -Inf or NaN, into error.
func realArithmetic(op Op, a, b float64) Value {
	var result float64
	switch op {
	case OpAdd:
		result = a + b
	case OpSub:
		result = a - b
	case OpMul:
		result = a * b
	case OpDiv:
		result = a / b
	default:
		return errorValue
	}
	if math.IsInf(result, 1) {
		return errorValue
	}
	return RealValue(result)
}

// bitwise takes integers only. A shift by a count outside 0 to 63 gives what
// HTCondor gives on x86-64.
func bitwise(op Op, left, right Value) Value {
	if left.kind != Integer || right.kind != Integer {
		return errorValue
	}
	switch a, b := left.Int(), right.Int(); {
	case op == OpBitAnd:
		return IntValue(a & b)
	case op == OpBitOr:
		return IntValue(a | b)
	case op == OpBitXor:
		return IntValue(a ^ b)
	case op == OpShiftLeft:
		return IntValue(a << (b & 63))
	case a >= 0:
		return IntValue(a >> (b & 63))
	case op == OpShiftRight:
		return IntValue(a >> max(b, 0))
	default:
		return IntValue(int64(uint64(a)>>1) >> ((b - 1) & 63))
	}
}
