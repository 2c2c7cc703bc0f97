package glue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/query"
)

func (d *deriver) glue2Endpoint(e *node) []Item {
	url, protocol := d.text("GLUE2EndpointURL", e), d.text("GLUE2EndpointInterfaceName", e)
	it := d.newItem("glue2", d.glue2Site(e.service, e), hostOf(url), d.accessRules(e), layers{d.layer(e), d.layer(e.service)}, e.id, url, protocol)
	*it.half.share.at(fStatus) = d.value("GLUE2EndpointServingState", readOneOf(statuses), e)
	*it.half.share.at(fHealth) = d.value("GLUE2EndpointHealthState", readOneOf(healths), e)
	it.fields = map[string]query.Value{
		"type":                   textOrUnknown(cmp.Or(d.text("GLUE2ServiceType", e.service), protocol)),
		"interface":              textOrUnknown(protocol),
		"version":                d.value("GLUE2EndpointInterfaceVersion", readText, e),
		"implementation":         d.value("GLUE2EndpointImplementationName", readText, e),
		"implementation_version": d.value("GLUE2EndpointImplementationVersion", readText, e),
		"quality":                d.value("GLUE2EndpointQualityLevel", readLower, e),
		"capabilities":           sortedSet(d.texts("GLUE2EndpointCapability", e)),
	}
	if e.service != nil {
		it.fields["service"] = query.StringValue(e.service.id)
	}
	return []Item{it.at(url, e.id)}
}

// glue1Service reads a GlueService, which is a service and its one endpoint together.
func (d *deriver) glue1Service(n *node) []Item {
	url := cmp.Or(d.text("GlueServiceEndpoint", n), d.text("GlueServiceAccessPointURL", n), d.text("GlueServiceURI", n))
	rules := slices.Concat(d.texts("GlueServiceAccessControlBaseRule", n), d.texts("GlueServiceAccessControlRule", n))
	it := d.newItem("glue1", d.glue1Site(n), hostOf(url), rules, layers{d.layer(n)}, n.id, url)
	*it.half.share.at(fHealth) = d.value("GlueServiceStatus", readOneOf(healths), n)
	serviceType := d.value("GlueServiceType", readText, n)
	it.fields = map[string]query.Value{
		"service": query.StringValue(n.id), "type": serviceType, "interface": serviceType,
		"version": d.value("GlueServiceVersion", readText, n),
	}
	return []Item{it.at(url, n.id)}
}

// at gives an endpoint its URL, by which it is known in other sources and schemas.
func (it *Item) at(url, id string) Item {
	it.fields["url"] = textOrUnknown(url)
	if isPublicName(hostOf(url)) {
		it.places = []string{strings.ToLower(strings.TrimRight(url, "/"))}
	} else {
		it.places = []string{placeInSite(it.half.Site(), cmp.Or(url, id))}
	}
	return *it
}

// isPublicName reports whether a host's name means the same at every site.
func isPublicName(host string) bool {
	return strings.Contains(host, ".") && !strings.HasPrefix(host, "localhost") && !strings.HasPrefix(host, "127.")
}

func placeInSite(site, name string) string { return strings.ToLower(site + "\x00" + name) }
