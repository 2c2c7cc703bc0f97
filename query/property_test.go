package query

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const (
	sampleJob    = `[a = 2; b = cores > a; r = [a = "in"; c = other.cores; d = b]; s = {a, site}]`
	sampleTarget = `[cores = 8; site = "CERN"; vos = {"cms", "atlas"}; bench = [hs06 = 11.5]]`
)

var sampleLeaves = strings.Fields(`0 1 -3 2.5 -0.5 1e999 true false undefined error "" "a" "CERN" "1,2" "é\n"
	a b c r s cores site vos bench.hs06 nothing MY parent TARGET MY.a other.cores TARGET["site"] r.c r.d`)

// randomTree builds trees directly, so that printing meets shapes that no text suggested.
type randomTree struct {
	*rand.Rand
	leaves    []*Expr
	functions []function
}

func newRandomTree(t *testing.T) randomTree {
	r := randomTree{Rand: rand.New(rand.NewPCG(1, 2)), functions: functions()}
	for _, leaf := range sampleLeaves {
		r.leaves = append(r.leaves, mustParse(t, leaf))
	}
	return r
}

func (r randomTree) expr(depth int) *Expr {
	if depth == 0 || r.IntN(6) == 0 {
		return r.leaves[r.IntN(len(r.leaves))]
	}
	e, args := &Expr{Op: Op(r.IntN(int(OpElvis) + 1))}, 2
	switch e.Op {
	case OpLiteral, OpName, OpField, OpCall:
		f := r.functions[r.IntN(len(r.functions))]
		e.Op, e.Name, args = OpCall, f.name, min(f.min+r.IntN(3), f.max)
	case OpSelect, OpRecord, OpAttribute:
		return r.record(depth)
	case OpNot, OpNeg, OpPlus, OpBitNot:
		args = 1
	case OpAnd, OpOr, OpList:
		args += r.IntN(3)
	case OpCond:
		args = 3
	}
	for range args {
		e.Args = append(e.Args, r.expr(depth-1))
	}
	return e
}

// record returns a record, usually with a selection from it. Its names collide with the job's.
func (r randomTree) record(depth int) *Expr {
	name := func() string { return string("abcd"[r.IntN(4)]) }
	e := &Expr{Op: OpRecord}
	for range r.IntN(4) {
		e.Args = append(e.Args, &Expr{Op: OpAttribute, Name: name(), Args: []*Expr{r.expr(depth - 1)}})
	}
	if r.IntN(4) == 0 {
		return e
	}
	return &Expr{Op: OpSelect, Name: name(), Args: []*Expr{e}}
}

func TestPrintedTreesParseBack(t *testing.T) {
	random := newRandomTree(t)
	for range 5000 {
		checkRoundTrip(t, random.expr(4))
	}
}

func TestBindPreservesResults(t *testing.T) {
	random := newRandomTree(t)
	matches := []match{newMatch(t, sampleJob, sampleTarget), newMatch(t, "", sampleTarget)}
	const rounds = 20000
	informative := 0
	for i := range rounds {
		m, e := matches[i%2], random.expr(1+i%3)
		before, want := e.String(), m.eval(e)
		bound, err := Bind(e, m.my)
		if err != nil {
			if !strings.Contains(err.Error(), "regular expression") {
				t.Fatalf("Bind(%v): %v", e, err)
			}
			continue
		}
		if got := Eval(bound, m); got.String() != want.String() || e.String() != before {
			t.Fatalf("%s = %v, but after Bind it is %v and %v = %v", before, want, e, bound, got)
		}
		if !want.isExceptional() {
			informative++
		}
	}
	if informative < rounds/5 {
		t.Errorf("only %d of %d results were neither undefined nor error", informative, rounds)
	}
}

func FuzzExpression(f *testing.F) {
	for _, c := range readScripts(f) {
		f.Add(c.expr)
	}
	m := newMatch(f, sampleJob, sampleTarget)
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Parse(text)
		if err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Line < 1 || syntax.Column < 1 {
				t.Fatalf("an error without a place: %#v", err)
			}
			return
		}
		checkRoundTrip(t, e)
		want := m.eval(e).String()
		bound, err := Bind(e, m.my)
		// A field's dotted name does not tell x["a"] from x.a, which differ unless x is a plain record.
		if err != nil || hasSubscriptedField(bound) {
			return
		}
		if got := Eval(bound, m).String(); got != want {
			t.Errorf("%v = %s, but %v = %s", e, want, bound, got)
		}
	})
}

func hasSubscriptedField(e *Expr) bool {
	if e.Op == OpField {
		return strings.Contains(e.Name, ".") && strings.ContainsAny(e.String(), "['")
	}
	return slices.ContainsFunc(e.Args, hasSubscriptedField)
}
