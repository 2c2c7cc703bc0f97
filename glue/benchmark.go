package glue

import (
	"slices"
	"strings"
	"time"

	"github.com/gluedex/gluedex/query"
)

// Benchmark is a score of a target's hardware.
type Benchmark struct {
	// Name is in lower case, as in bench.hs06.
	Name  string
	Value float64
	// Origin says what the value was taken from: "measured", "estimated" from the
	// CPU model, or what the site published: "hs06", "hepscore23", "si00" or "published".
	Origin string
	// LowerIsBetter is set for a time or a latency.
	LowerIsBetter bool
}

// SetBenchmarks replaces the scores of this target, and not of its copies. They must be sorted by name.
func (t *Target) SetBenchmarks(benchmarks []Benchmark) {
	h := *t.hardware
	h.benchmarks = benchmarks
	t.hardware = &h
}

// si00PerHS06 is the rate at which WLCG converted its accounts.
const si00PerHS06 = 250

// hs06Origins are the scores that give hs06, best first, by their names
// without case and punctuation.
var hs06Origins = []struct {
	origin string
	scale  float64
	names  []string
}{
	{"hs06", 1, []string{"hs06", "hepspec06", "hepspec", "hepspec2006"}},
	{"hepscore23", 1, []string{"hepscore23", "hs23"}},
	{"si00", 1.0 / si00PerHS06, []string{"specint2000", "si00", "si2k"}},
}

// scores gathers the published benchmarks of one kind of node.
type scores struct {
	byName   map[string]Benchmark
	hs06Rank int // of the origin that byName's hs06 has
}

// add takes a score as it was published. The first of equal standing counts.
func (s *scores) add(name, text string) *fault {
	b, rank, scale := Benchmark{Name: benchmarkName(name), Origin: "published"}, 0, 1.0
	bare := strings.ReplaceAll(b.Name, "_", "")
	for i, o := range hs06Origins {
		if j := slices.Index(o.names, bare); j >= 0 {
			b.Name, b.Origin, rank, scale = "hs06", o.origin, i*100+j, o.scale
		}
	}
	v, why := readScore(text, scale)
	switch {
	case why != nil:
		return why
	case b.Origin == "hs06" && v.Float() == 1: // ARC's "not configured"
		return faultPlaceholder
	case b.Name == "":
		return nil
	}
	b.Value = v.Float()
	if _, have := s.byName[b.Name]; have && (b.Name != "hs06" || rank >= s.hs06Rank) {
		return nil
	}
	if s.byName == nil {
		s.byName = map[string]Benchmark{}
	}
	if s.byName[b.Name] = b; b.Name == "hs06" {
		s.hs06Rank = rank
	}
	return nil
}

// list returns the scores by name, with those of fallback that s lacks.
func (s *scores) list(fallback []Benchmark) []Benchmark {
	var list []Benchmark
	for _, b := range s.byName {
		list = append(list, b)
	}
	for _, b := range fallback {
		if _, have := s.byName[b.Name]; !have {
			list = append(list, b)
		}
	}
	slices.SortFunc(list, func(a, b Benchmark) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// benchmarkName makes a published name one that an expression can spell.
func benchmarkName(published string) string {
	words := strings.FieldsFunc(strings.ToLower(published), func(r rune) bool {
		return r > 'z' || !isLetter(byte(r)) && !isDigit(byte(r))
	})
	return strings.Join(words, "_")
}

// benchmarkParts maps the record fields about benchmarks to what each holds.
var benchmarkParts = map[string]func(Benchmark) query.Value{
	"bench":        func(b Benchmark) query.Value { return query.RealValue(b.Value) },
	"bench_origin": func(b Benchmark) query.Value { return query.StringValue(b.Origin) },
}

func benchmarkRecord(part func(Benchmark) query.Value) func(*Target, time.Time) query.Value {
	return func(t *Target, _ time.Time) query.Value {
		record := map[string]query.Value{}
		for _, b := range t.Benchmarks() {
			record[b.Name] = part(b)
		}
		return query.RecordValue(record)
	}
}

func benchmarkField(name, benchmark string, part func(Benchmark) query.Value) *Field {
	return &Field{Name: name, compute: func(t *Target, _ time.Time) query.Value {
		if b, ok := t.benchmark(benchmark); ok {
			return part(b)
		}
		return query.Value{}
	}}
}

func (t *Target) benchmark(name string) (Benchmark, bool) {
	list := t.Benchmarks()
	if i, ok := slices.BinarySearchFunc(list, name, func(b Benchmark, name string) int { return strings.Compare(b.Name, name) }); ok {
		return list[i], true
	}
	return Benchmark{}, false
}
