package catalog

import "github.com/gluedex/gluedex/glue"

type benchmarkTable struct{}

var benchmarkChanges []changeKind

// applyBenchmarks reports whether the target is shown.
func (d *draft) applyBenchmarks(*glue.Target) bool { return true }
