package directory

import "github.com/gluedex/gluedex/internal/schema"

// usualAttributes are those by which a BDII's clients look things up, in each tree. A refresh seldom changes them.
var usualAttributes = [outside][]string{
	glue1: {
		"objectClass", "GlueChunkKey", "GlueForeignKey", "GlueCEUniqueID", "GlueSEUniqueID", "GlueClusterUniqueID",
		"GlueServiceType", "GlueCEAccessControlBaseRule",
	},
	glue2: {
		"objectClass", "GLUE2ServiceAdminDomainForeignKey", "GLUE2EndpointInterfaceName", "GLUE2PolicyRule",
		"GLUE2ComputingShareMaxWallTime",
	},
}

// Ready builds the rows and the usual columns that are missing, so that the first searches after a load do not have to.
func (d *Directory) Ready() {
	for tree, names := range usualAttributes {
		for _, s := range d.shelves[tree] {
			for i := 0; s != nil && i < len(names); i++ {
				s.column(schema.LookupAttribute(names[i]))
			}
		}
	}
}
