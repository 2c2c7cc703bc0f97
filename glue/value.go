package glue

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gluedex/gluedex/query"
)

// A reader turns published text into a field's value, multiplying a number by
// scale. Where the value is unknown, it says why.
type reader func(text string, scale float64) (query.Value, *fault)

// fault is why a published value is unknown.
type fault struct {
	code, reason string
}

var (
	faultEmpty       = &fault{"placeholder", "is empty"}
	faultPlaceholder = &fault{"placeholder", "is a placeholder"}
	faultZero        = &fault{"placeholder", "cannot be zero"}
	faultNegative    = &fault{"bad-value", "is negative"}
	faultNotNumber   = &fault{"bad-value", "is not a plain number"}
	faultTooLarge    = &fault{"bad-value", "is too large to be real"}
	faultNotBoolean  = &fault{"bad-value", "is neither true nor false"}
)

// maxNumber keeps every number exact in a float64, also once minutes are seconds.
const maxNumber = 1e14

func readText(text string, _ float64) (query.Value, *fault) {
	switch {
	case text == "":
		return query.Value{}, faultEmpty
	case strings.EqualFold(text, "UNDEFINED"), strings.EqualFold(text, "UNDEFINEDVALUE"), hasPrefixFold(text, "UNDEFINEDVALUE:"):
		return query.Value{}, faultPlaceholder
	}
	return query.StringValue(text), nil
}

func isKnownText(text string) bool {
	_, why := readText(text, 1)
	return why == nil
}

func readLower(text string, _ float64) (query.Value, *fault) {
	return readText(strings.ToLower(text), 1)
}

func readPlatform(text string, _ float64) (query.Value, *fault) {
	return readText(platformName(text), 1)
}

// platformName returns the one name that we use for a platform.
func platformName(text string) string {
	switch text = strings.ToLower(text); text {
	case "amd64", "x86-64", "x64":
		return "x86_64"
	case "arm64":
		return "aarch64"
	}
	return text
}

func readOneOf(states []string) reader {
	outside := &fault{"bad-value", "is not one of " + strings.Join(states, ", ")}
	return func(text string, _ float64) (query.Value, *fault) {
		if _, why := readText(text, 1); why != nil {
			return query.Value{}, why
		}
		if i := slices.IndexFunc(states, func(s string) bool { return strings.EqualFold(s, text) }); i >= 0 {
			return query.StringValue(states[i]), nil
		}
		return query.Value{}, outside
	}
}

func readBoolean(text string, _ float64) (query.Value, *fault) {
	if _, why := readText(text, 1); why != nil {
		return query.Value{}, why
	}
	if yes := strings.EqualFold(text, "true"); yes || strings.EqualFold(text, "false") {
		return query.BoolValue(yes), nil
	}
	return query.Value{}, faultNotBoolean
}

// readCount reads a measure of load, in which zero is real.
func readCount(text string, scale float64) (query.Value, *fault) {
	n, why := parseNumber(text)
	if why != nil {
		return query.Value{}, why
	}
	return query.IntValue(int64(math.Round(n * scale))), nil
}

// readLimit reads a limit or a size, in which zero is what a template left there.
func readLimit(text string, scale float64) (query.Value, *fault) {
	v, why := readCount(text, scale)
	if why == nil && v.Int() == 0 {
		return query.Value{}, faultZero
	}
	return v, why
}

// readScore reads a benchmark's score.
func readScore(text string, scale float64) (query.Value, *fault) {
	n, why := parseNumber(text)
	switch {
	case why != nil:
		return query.Value{}, why
	case n == 0:
		return query.Value{}, faultZero
	}
	return query.RealValue(n / (1 / scale)), nil // dividing by 250 is exact where multiplying by 0.004 is not
}

// parseNumber reads a plain decimal that is not one of the numbers that providers publish for "unknown".
func parseNumber(text string) (float64, *fault) {
	if _, why := readText(text, 1); why != nil {
		return 0, why
	}
	digits, negative := strings.CutPrefix(text, "-")
	if !isDecimal(digits) {
		return 0, faultNotNumber
	}
	n, err := strconv.ParseFloat(digits, 64)
	whole, _, _ := strings.Cut(digits, ".")
	switch {
	case negative && n != 0:
		return 0, faultNegative
	case n == 444444, n == 2146660842, n == math.MaxInt32, len(whole) >= 6 && strings.Trim(whole, "9") == "":
		return 0, faultPlaceholder
	case err != nil, n > maxNumber:
		return 0, faultTooLarge
	}
	return n, nil
}

func isDecimal(text string) bool {
	digits, points := 0, 0
	for i := range len(text) {
		switch {
		case isDigit(text[i]):
			digits++
		case text[i] == '.':
			points++
		default:
			return false
		}
	}
	return digits > 0 && points <= 1
}

// sortedSet returns the distinct items as a sorted list, or undefined for none. It reorders items.
func sortedSet(items []string) query.Value {
	slices.Sort(items)
	return listOf(slices.Compact(items))
}

func listOf(items []string) query.Value {
	if len(items) == 0 {
		return query.Value{}
	}
	return query.StringsValue(items)
}

func textOrUnknown(text string) query.Value {
	v, _ := readText(text, 1)
	return v
}
