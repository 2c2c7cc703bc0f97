package directory

import (
	"strings"

	"github.com/gluedex/gluedex/internal/schema"
)

// usual names, for each tree, what clients mostly filter on: the keys by which
// DIRAC, gfal2 and the WMS find a service, and a queue's state, room and time limit.
var usual = [outside]string{
	glue1: `objectClass GlueSiteUniqueID GlueCEUniqueID GlueSEUniqueID GlueChunkKey GlueServiceType
		GlueCEAccessControlBaseRule GlueCEStateStatus GlueCEStateFreeJobSlots GlueCEPolicyMaxWallClockTime`,
	glue2: `objectClass GLUE2ServiceID GLUE2ShareID GLUE2ResourceID GLUE2ServiceAdminDomainForeignKey GLUE2ServiceType
		GLUE2EndpointInterfaceName GLUE2PolicyRule
		GLUE2ComputingShareServingState GLUE2ComputingShareFreeSlots GLUE2ComputingShareMaxWallTime`,
}

// Prepare builds what the usual searches would otherwise build on first use, and
// costs next to nothing where that is done. It ends early if stop returns true.
func (d *Directory) Prepare(stop func() bool) {
	for t, names := range usual {
		for name := range strings.FieldsSeq(names) {
			a := schema.LookupAttribute(name)
			for _, s := range d.shelves[t] {
				if stop() {
					return
				}
				if s != nil {
					s.column(a)
				}
			}
		}
	}
}
