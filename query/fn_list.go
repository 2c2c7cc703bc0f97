package query

func size(c call) Value {
	switch v := c.args[0]; {
	case v.kind == String:
		return IntValue(int64(len(v.Text())))
	case v.kind == List:
		return IntValue(int64(v.Len()))
	case v.record() == theTarget:
		return Value{} // an Ad cannot list its attributes
	case v.kind == Record:
		return IntValue(int64(len(c.names(v.record()))))
	}
	return c.refusal()
}

func member(c call) Value {
	item, list := c.args[0], c.args[1]
	switch {
	case c.anyIs(Undefined):
		return Value{}
	case item.kind == Error:
		return item
	case item.kind == String && list.texts:
		// The commonest call by far: a name in a target's software or VOs.
		for _, text := range list.strings() {
			if equalFold(text, item.Text()) {
				return BoolValue(true)
			}
		}
		return BoolValue(false)
	}
	return contains(list, OpEq, item)
}

func identicalMember(c call) Value {
	if c.args[1].kind == Undefined {
		return Value{}
	}
	return contains(c.args[1], OpIs, c.args[0])
}

func contains(list Value, equal Op, item Value) Value {
	if list.kind != List || item.kind == List || item.kind == Record {
		return errorValue
	}
	for i := range list.Len() {
		if binary(equal, list.Index(i), item).Bool() {
			return BoolValue(true)
		}
	}
	return BoolValue(false)
}

var comparisonsByName = map[string]Op{
	"==": OpEq, "!=": OpNe, "<": OpLt, "<=": OpLe, ">": OpGt, ">=": OpGe, "is": OpIs, "isnt": OpIsnt,
}

// compareItems makes anyCompare, for which true is decisive, and allCompare.
// In both, the first undefined comparison ends the search with false.
func compareItems(decisive bool) func(call) Value {
	return func(c call) Value {
		op, known := comparisonsByName[c.args[0].Text()]
		list := c.args[1]
		switch {
		case c.args[0].kind == Undefined || known && list.kind == Undefined:
			return Value{}
		case !known || list.kind != List:
			return errorValue
		}
		for i := range list.Len() {
			switch v := binary(op, list.Index(i), c.args[2]); {
			case v.kind == Undefined:
				return BoolValue(false)
			case v.kind == Error || v.Bool() == decisive:
				return v
			}
		}
		return BoolValue(!decisive)
	}
}

// reduce combines the numbers in a list and counts them. It skips undefined
// items, and returns empty if no others are left.
func reduce(list, empty Value, combine func(result, item Value) Value) (result Value, count int) {
	if list.kind == Undefined {
		return list, 0
	}
	if list.kind != List {
		return errorValue, 0
	}
	result = empty
	for i := range list.Len() {
		switch item := list.Index(i); {
		case item.kind == Undefined:
			continue
		case !item.isNumeric():
			return errorValue, 0
		case count == 0:
			result = item
		default:
			result = combine(result, item)
		}
		count++
	}
	return result, count
}

func add(a, b Value) Value { return binary(OpAdd, a, b) }

func sum(c call) Value {
	total, _ := reduce(c.args[0], IntValue(0), add)
	return total
}

func avg(c call) Value {
	total, count := reduce(c.args[0], IntValue(0), add)
	if count == 0 {
		return total
	}
	return binary(OpDiv, total, RealValue(float64(count)))
}

// extreme makes min and max. One real among the items makes the result a real.
func extreme(better Op) func(call) Value {
	return func(c call) Value {
		result, _ := reduce(c.args[0], Value{}, func(best, item Value) Value {
			isReal := best.kind == Real || item.kind == Real
			if comparison(better, item, best).Bool() {
				best = item
			}
			if isReal {
				return RealValue(best.Float())
			}
			return IntValue(best.whole())
		})
		return result
	}
}
