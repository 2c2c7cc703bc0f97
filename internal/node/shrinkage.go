package node

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/internal/catalog"
)

// fewEntries is the size below which a source may halve without a remark.
const fewEntries = 10

// ProblemsAfter returns the import's problems as a replacement for base, which
// may be nil. Losing most of a site is one: it is taken, as sites do retire
// hardware, but more often a provider has failed.
func (in *Import) ProblemsAfter(base *catalog.Source) []glue.Problem {
	if base == nil {
		return in.Problems
	}
	var lost glue.Problems
	compare := func(what, unit string, before, after int) {
		if 2*after < before {
			lost.Add(glue.Problem{Code: "site-shrank", Message: fmt.Sprintf("the %s of %s fell from %d to %d with this push", unit, what, before, after)})
		}
	}
	switch {
	case base.Aggregate():
		targets := map[string]int{}
		for i := range in.Targets {
			targets[strings.ToLower(in.Targets[i].Site())]++
		}
		for _, site := range base.Sites {
			compare(fmt.Sprintf("the site %.100q", site), "targets", base.TargetsAt(site), targets[strings.ToLower(site)])
		}
	case base.Targets > 0:
		compare("the source", "targets", base.Targets, len(in.Targets))
	case len(base.Entries) >= fewEntries:
		// Entries count only where there are no targets, because some CEs publish one for each job.
		compare("the source", "entries", len(base.Entries), len(in.Document.Entries))
	}
	return slices.Concat(lost.List(), in.Problems)
}
