package glue

// Cached reports whether the target bears the marks of a BDII's cache. A BDII
// goes on serving what a silent site last said, with its states set to "Unknown".
// A top BDII leaves a GLUE 2 share as it was, and marks only its endpoints.
func (t *Target) Cached() bool {
	for _, layer := range t.share.entries {
		all := len(layer) > 0
		for _, e := range layer {
			all = all && e.markedCached()
		}
		if all {
			return true
		}
	}
	return false
}

// markedCached keeps to the BDII's spelling, since "unknown" is a health that a live endpoint may publish.
func (e Entry) markedCached() bool {
	for name, value := range e.All() {
		switch name {
		case "GlueCEStateStatus", "GLUE2ComputingShareServingState", "GLUE2EndpointServingState", "GLUE2EndpointHealthState":
			if value == "Unknown" {
				return true
			}
		}
	}
	return false
}
