package query

func versionIs(op Op) func(call) Value {
	compare := ordering(compareVersions)
	return func(c call) Value { return binary(op, compare(c), IntValue(0)) }
}

// versionInRange includes both ends. An undefined version is an error, though an undefined end is not.
func versionInRange(c call) Value {
	version, low, high := c.text(c.args[0]), c.text(c.args[1]), c.text(c.args[2])
	switch {
	case low.kind == Undefined || high.kind == Undefined:
		return Value{}
	case version.kind == Undefined || c.anyIs(Error):
		return errorValue
	}
	return BoolValue(compareVersions(low.Text(), version.Text()) <= 0 && compareVersions(version.Text(), high.Text()) <= 0)
}

// compareVersions orders texts byte by byte, except that runs of digits compare
// as numbers, and a run with leading zeros as a fraction: 01 < 1 < 9 < 10.
// Expressions see the size of the result as well as its sign, so that is HTCondor's too.
func compareVersions(a, b string) int {
	at := 0
	for at < len(a) && at < len(b) && a[at] == b[at] {
		at++
	}
	x, y := byteAt(a, at), byteAt(b, at)
	byBytes := int(int8(x)) - int(int8(y))

	start := at
	for start > 0 && isDigit(a[start-1]) {
		start--
	}
	if start == at && (!isDigit(x) || !isDigit(y)) {
		return byBytes
	}
	a, b = a[start:skipWhile(a, start, isDigit)], b[start:skipWhile(b, start, isDigit)]
	switch zerosA, zerosB := leadingZeros(a), leadingZeros(b); {
	case zerosA != zerosB:
		return zerosB - zerosA
	case zerosA == 0 && len(a) != len(b):
		return len(a) - len(b)
	}
	return byBytes
}

// leadingZeros never counts the last digit, so 0 is an ordinary number.
func leadingZeros(digits string) int {
	return skipWhile(digits[:len(digits)-1], 0, func(c byte) bool { return c == '0' })
}
