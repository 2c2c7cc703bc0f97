package query_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/gluedex/gluedex/query"
)

// resource is an Ad for bound trees, which ask for dotted names whole.
type resource map[string]query.Value

func (r resource) Attribute(name string) query.Value { return r[name] }

const typical = `node_memory_mb >= 64000 && max_walltime_s >= 86400 && member("BLAST-2.1", software) && bench.hs06 > 12 && os == "linux"`

var cluster = resource{
	"node_memory_mb": query.IntValue(128000),
	"max_walltime_s": query.IntValue(172800),
	"software":       query.StringsValue([]string{"ATLAS-21", "BLAST-2.1", "GROMACS-2024"}),
	"bench.hs06":     query.RealValue(14.2),
	"os":             query.StringValue("Linux"),
}

func Example() {
	job, _ := query.Parse(`[RequestMemory = 32 * 1000]`)
	requirements, _ := query.Parse(`other.Node_Memory_MB >= RequestMemory && member("blast-2.1", software)`)
	bound, err := query.Bind(requirements, job)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(bound)
	fmt.Println(query.Eval(bound, cluster))
	fmt.Println(query.Eval(bound, resource{"node_memory_mb": query.IntValue(64000)}))
	// Output:
	// other.Node_Memory_MB >= 32000 && member("blast-2.1", software)
	// true
	// undefined
}

func prepare(t testing.TB, text string) *query.Expr {
	e, err := query.Parse(text)
	if err == nil {
		e, err = query.Bind(e, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestFieldKeepsItsSpellingAndPlace(t *testing.T) {
	field := prepare(t, `1 < other.Bench["HS06"]`).Args[1]
	got := fmt.Sprintln(field.Op == query.OpField, field.Name, field.Value.Text(), field.Pos, field)
	if want := "true bench.hs06 Bench.HS06 4 other.Bench[\"HS06\"]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTreeBuiltByHand(t *testing.T) {
	e := &query.Expr{Op: query.OpCall, Name: "Floor", Args: []*query.Expr{{Op: query.OpField, Name: "bench.hs06"}}}
	if got := fmt.Sprint(e, " = ", query.Eval(e, cluster)); got != "Floor(bench.hs06) = 14" {
		t.Error(got)
	}
}

func TestUnboundTreeSelectsFromRecords(t *testing.T) {
	e, _ := query.Parse("Bench.HS06 * size(bench)")
	target := resource{"bench": query.RecordValue(map[string]query.Value{"hs06": query.IntValue(7), "hpl": {}})}
	if got := query.Eval(e, target); got.Int() != 14 {
		t.Errorf("got %v, want 14", got)
	}
}

func TestPastedText(t *testing.T) {
	if got := prepare(t, "\ufeff1\u00a0+ // one\r\n\u202f2\r\n").Value; got.Int() != 3 {
		t.Errorf("got %v, want 3", got)
	}
	_, err := query.Parse("\ufeffa &&\r\n\"é\" = 1")
	if at, ok := errors.AsType[*query.SyntaxError](err); !ok || at.Line != 2 || at.Column != 5 {
		t.Errorf("got %v, want an error at line 2, column 5", err)
	}
}

func TestConcurrentEvaluation(t *testing.T) {
	e := prepare(t, `regexp("^\\d$", string([a = n; b = a + a].b / 2)) ? max({n, 0}) : -1`)
	var group sync.WaitGroup
	for n := range int64(8) {
		group.Go(func() {
			for range 200 {
				if got := query.Eval(e, resource{"n": query.IntValue(n)}); got.Int() != n {
					t.Errorf("got %v, want %d", got, n)
				}
			}
		})
	}
	group.Wait()
}

func TestAllocations(t *testing.T) {
	e := prepare(t, typical+" && bench.hs06 * 2 + max_walltime_s / 60 > 1")
	passed := false
	if n := testing.AllocsPerRun(1000, func() { passed = query.Eval(e, cluster).Bool() }); n > 0 || !passed {
		t.Errorf("Eval gives %v with %v allocations, want true with none", passed, n)
	}
	if n := testing.AllocsPerRun(1000, func() { prepare(t, typical) }); n > 5 {
		t.Errorf("Parse and Bind make %v allocations, want at most 5", n)
	}
}

func BenchmarkParseAndBind(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		prepare(b, typical)
	}
}

func BenchmarkEval(b *testing.B) {
	e := prepare(b, typical)
	b.ReportAllocs()
	for b.Loop() {
		query.Eval(e, cluster)
	}
}
