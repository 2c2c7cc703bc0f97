package query

import (
	"slices"
	"strings"
	"testing"
)

// match is a job and a target, either of which may be missing.
type match struct{ my, target *Expr }

func newMatch(t testing.TB, my, target string) (m match) {
	t.Helper()
	if my != "" {
		m.my = mustParse(t, my)
	}
	if target != "" {
		m.target = mustParse(t, target)
	}
	return m
}

// Attribute makes the match the Ad of its target, whose own TARGET is the job.
func (m match) Attribute(path string) Value {
	if m.target == nil {
		return Value{}
	}
	e := &Expr{Op: OpName, Name: "MY"}
	for name := range strings.SplitSeq(path, ".") {
		e = &Expr{Op: OpSelect, Name: name, Args: []*Expr{e}}
	}
	return match{my: m.target, target: m.my}.eval(e)
}

// eval is the reference: it evaluates e in the job's ad, without Bind.
func (m match) eval(e *Expr) Value {
	if m.my == nil {
		return Eval(e, m)
	}
	return evalIn(e, &record{attributes: m.my.Args, isJob: true}, m)
}

// check expects e to give want, with and without Bind, and to survive printing.
// Bind may refuse only what would have been an error.
func (m match) check(t *testing.T, e *Expr, want string) {
	t.Helper()
	checkRoundTrip(t, e)
	if got := m.eval(e).String(); got != want {
		t.Errorf("%v = %s, want %s", e, got, want)
	}
	bound, err := Bind(e, m.my)
	if err != nil {
		if want != "error" {
			t.Errorf("Bind(%v): %v", e, err)
		}
	} else if got := Eval(bound, m).String(); got != want {
		t.Errorf("%v, bound as %v, = %s, want %s", e, bound, got, want)
	}
}

func checkRoundTrip(t *testing.T, e *Expr) {
	t.Helper()
	if again, err := Parse(e.String()); err != nil || !sameTree(e, again) {
		t.Errorf("%v parses back as another tree: %v, error %v", e, again, err)
	}
}

func sameTree(a, b *Expr) bool {
	return a.Op == b.Op && a.Name == b.Name && a.Value.String() == b.Value.String() &&
		slices.EqualFunc(a.Args, b.Args, sameTree)
}

func mustParse(t testing.TB, text string) *Expr {
	t.Helper()
	e, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", excerpt(text), err)
	}
	return e
}

func mustBind(t testing.TB, e, my *Expr) *Expr {
	t.Helper()
	bound, err := Bind(e, my)
	if err != nil {
		t.Fatalf("%s: %v", excerpt(e.String()), err)
	}
	return bound
}
