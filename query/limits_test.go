package query

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// ladder returns a record in which a0 is first and each later attribute is step, with @ for the one before.
func ladder(first, step string, steps int) string {
	var text strings.Builder
	text.WriteString("[a0 = " + first)
	for i := range steps {
		fmt.Fprintf(&text, "; a%d = %s", i+1, strings.ReplaceAll(step, "@", fmt.Sprint("a", i)))
	}
	return fmt.Sprintf("%s; top = a%d]", &text, steps)
}

func TestOversizedExpressionsAreRefused(t *testing.T) {
	repeat := strings.Repeat
	checkRefused(t, repeat(" ", maxText)+"1", nil, "the limit is 256 KiB")
	checkRefused(t, repeat("1+", 100_000)+"1", nil, "chains more than 10000 operators")
	checkRefused(t, "a"+repeat(".b", 100_000), nil, "chains more than 10000 operators")
	for _, opener := range []string{"(", "{", "[a=", "f(", "a[", "!", "a?b:", "a?:"} {
		checkRefused(t, repeat(opener, 50_000), nil, "nested more than 200 levels")
	}
	checkRefused(t, `regexp("(`+repeat("a", 200)+`){1000}", x)`, nil, "too large")
	checkRefused(t, ladder("1", "@ + @", 60)+".top", nil, "too much work")
	checkRefused(t, "top", mustParse(t, ladder("x", "@ + @", 60)), "grows too large")
	checkRefused(t, "top", mustParse(t, ladder(`"`+repeat("x", 100_000)+`"`, "{@, @}", 12)), "grows too large")
	checkRefused(t, "top", mustParse(t, ladder("x", "@", 300)), "more than 200 levels")
	checkRefused(t, "a", mustParse(t, "1"), "must be a record")
}

func TestLargeExpressionsWithinTheLimitsWork(t *testing.T) {
	m := newMatch(t, "", "[x = 1]")
	for text, want := range map[string]string{
		strings.Repeat("(", maxNesting) + "x" + strings.Repeat(")", maxNesting): "1",
		strings.Repeat("x+", maxHeight-1) + "x":                                 "10000",
		strings.Repeat("x==0||", 20_000) + "x==1":                               "true",
		"member(x, {" + strings.Repeat("0,", 50_000) + "1})":                    "true",
	} {
		m.check(t, mustParse(t, text), want)
	}
}

func TestRunawayEvaluationsEndInBoundedMemory(t *testing.T) {
	long := `"` + strings.Repeat("a", 50_000) + `"`
	for name, text := range map[string]string{
		"doubling sum":       ladder("1", "@ + @", 60) + ".top",
		"doubling text":      ladder(long, "strcat(@, @)", 60) + ".top",
		"doubling list":      ladder("1", "{@, @}", 60) + ".top",
		"doubling record":    ladder("1", "[x = @; y = @]", 60) + ".top",
		"doubling escapes":   ladder(`"\\"`, "string({@})", 60) + ".top",
		"shared text":        ladder(long, "{@, @}", 12) + ".top",
		"squaring replace":   ladder(`"aaaa"`, `replaceAll("a", @, @)`, 6) + ".top",
		"squaring join":      "join(" + long + `, split("` + strings.Repeat("a ", 50_000) + `"))`,
		"record in itself":   "[a = self; b = self]",
		"text of itself":     "string([a = self; b = {self, self}])",
		"long references":    ladder("1", "@", 5000) + ".top",
		"slow pattern":       `regexp("(a?){1000}b", ` + long + ")",
		"hidden by isError":  "isError(" + ladder("1", "@ + @", 60) + ".top)",
		"many small records": ladder("[]", "{@, @}", 19) + ".top",
	} {
		e := mustParse(t, text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		v := Eval(e, nil)
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; v.Kind() != Error || allocated > 100 {
			t.Errorf("%s: got kind %d after allocating %d MiB", name, v.Kind(), allocated)
		}
	}
}
