package inventory

import (
	"slices"
	"time"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/glue"
)

// Sum adds up targets as [Summarise] does a site's, less its VOs and storage. They must be all that their clusters have.
func Sum(targets []*glue.Target, now time.Time) wire.Group {
	surveyed := survey(slices.Values(targets), len(targets), now)
	g := group{targets: make([]*target, len(surveyed))}
	for i := range surveyed {
		g.targets[i] = &surveyed[i]
	}
	return g.sum(false)
}
