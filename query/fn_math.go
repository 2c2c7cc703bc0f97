package query

import "math"

func rounding(round func(float64) float64) func(call) Value {
	return func(c call) Value {
		if c.args[0].kind == Integer {
			return c.args[0]
		}
		if f, ok := c.number(c.args[0]); ok {
			return truncate(round(f))
		}
		return errorValue
	}
}

func pow(c call) Value {
	base, baseOK := c.number(c.args[0])
	exponent, exponentOK := c.number(c.args[1])
	switch {
	case !baseOK || !exponentOK || !c.spend(powerCost):
		return errorValue
	case c.allAre(Integer) && exponent >= 0:
		// HTCondor rounds by adding a half, which makes pow(-2, 3) come out as -7.
		return truncate(power(base, exponent) + 0.5)
	}
	return RealValue(power(base, exponent))
}

// quantize rounds up to a multiple of a step. Given a list of steps, it returns
// the first that is large enough, or else a multiple of the last.
func quantize(c call) Value {
	amount, step := c.args[0], c.args[1]
	x, ok := c.number(amount)
	if !ok {
		return errorValue
	}
	if steps := step; steps.kind == List {
		step = IntValue(0)
		for i := range steps.Len() {
			step = steps.Index(i)
			if size, ok := c.number(step); !ok {
				return errorValue
			} else if size >= x {
				return step
			}
		}
	}
	switch size, ok := c.number(step); {
	case !ok:
		return errorValue
	case math.Abs(size) <= 1e-8:
		return amount
	case amount.kind == Integer && step.kind == Integer:
		return IntValue((amount.Int() + step.Int() - 1) / step.Int() * step.Int())
	default:
		return RealValue(math.Ceil(x/size) * size)
	}
}
