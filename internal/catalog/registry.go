package catalog

import "github.com/gluedex/gluedex/glue"

type registryTable struct{}

var registryChanges []changeKind

// applyRegistry reports whether the target is shown.
func (d *draft) applyRegistry(*Source, *glue.Target) bool { return true }

// listedEntries returns the entries of a source that the directory lists.
func (d *draft) listedEntries(s *Source) []glue.Entry { return s.Entries }
