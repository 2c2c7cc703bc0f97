package catalog

import "github.com/gluedex/gluedex/glue"

type overrideTable struct{}

var overrideChanges []changeKind

// applyOverrides reports whether the target is shown.
func (d *draft) applyOverrides(*glue.Target) bool { return true }
