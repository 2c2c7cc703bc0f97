package catalog

import (
	"iter"

	"github.com/gluedex/gluedex/glue"
)

// Documents yields the entries of each source that is not stale. The caller must not change them.
func (v *View) Documents() iter.Seq[[]glue.Entry] {
	return func(yield func([]glue.Entry) bool) {
		for _, s := range v.sources {
			if !s.Stale && !yield(s.Entries) {
				return
			}
		}
	}
}
