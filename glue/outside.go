package glue

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// claim is what an attribute's value says that the source has.
type claim int

const (
	claimsSite claim = iota + 1
	// mentionsSite is free text in real data, so it is refused only where it is another site's name.
	mentionsSite
	// claimsQueueHost has a host that queues are known by, so even a name with no dot must be the source's.
	claimsQueueHost
	claimsHost
)

var claims = map[string]claim{
	"Mds-Vo-name": claimsSite, "GlueSiteUniqueID": claimsSite, "GLUE2DomainID": claimsSite, "GLUE2ServiceAdminDomainForeignKey": claimsSite,

	"GlueSiteName": mentionsSite, "GLUE2ContactDomainForeignKey": mentionsSite, "GLUE2LocationDomainForeignKey": mentionsSite,

	"GlueCEUniqueID": claimsQueueHost, "GlueCEInfoHostName": claimsQueueHost, "GlueCEInfoContactString": claimsQueueHost,
	"GlueCESEBindGroupCEUniqueID": claimsQueueHost, "GlueCESEBindCEUniqueID": claimsQueueHost, "GLUE2EndpointURL": claimsQueueHost,

	"GlueSEUniqueID": claimsHost, "GlueSEAccessProtocolEndpoint": claimsHost, "GlueSEControlProtocolEndpoint": claimsHost,
	"GlueServiceEndpoint": claimsHost, "GlueServiceAccessPointURL": claimsHost, "GlueServiceURI": claimsHost,
}

// outside says why an entry lies outside the scope, if it does, and the place of the attribute that shows it.
func (c *confiner) outside(e Entry) (place int, why string) {
	for dn := e.dn; dn != ""; dn = dn.Parent() {
		if why := c.refuse(dn.RDN()); why != "" && !c.isOfVO(e, dn) {
			return -1, "in its DN, " + why
		}
	}
	// A CE or a site with no ID of its own goes by its RDN, whatever the type of that is.
	k := kindOf(e, targetKinds)
	if k == kindCE || k == kindSite {
		if id, _ := e.first(k.id); !isKnownText(id) {
			_, id = e.dn.RDN()
			if why := c.refuse(k.id, id); why != "" {
				return -1, "in its DN, " + why
			}
		}
	}
	place = -1
	for name, value := range e.All() {
		place++
		if why = c.refuse(name, value); why != "" && (name != "GLUE2DomainID" || !c.isOfVO(e, e.dn)) {
			return place, why
		}
		if to, isLink := linkOf(e, name, value); isLink {
			if why = c.refuse(to.attribute, to.id); why == "" && c.kept[to] == 0 && c.isElsewhere(to.id, true) {
				why = fmt.Sprintf("%s is on a host that is not one of this source's", quote(to.id))
			}
			if why != "" {
				return place, "in its " + name + ", " + why
			}
		}
	}
	return -1, ""
}

// isOfVO reports whether a domain at or above an entry can only be a VO's, which a
// site may describe: it lies among resources, and the entry gives it none of its own.
func (c *confiner) isOfVO(e Entry, domain DN) bool {
	name, id := domain.RDN()
	if name != "GLUE2DomainID" || !hasPrefixFold(string(domain.Parent()), "GLUE2GroupID=resource,") {
		return false
	}
	_, others := c.scope.Site(domainName(id))
	return !others && kindOf(e, targetKinds) == nil && kindOf(e, inventoryKinds) == nil
}

// refuse says why a source may not give an attribute this value, if it may not.
func (c *confiner) refuse(name, value string) (why string) {
	switch kind := claims[name]; kind {
	case claimsSite, mentionsSite:
		site := value
		if strings.HasPrefix(name, "GLUE2") {
			site = domainName(value)
		} else if name == "Mds-Vo-name" && (strings.EqualFold(value, "local") || strings.EqualFold(value, "resource")) {
			return ""
		}
		if own, others := c.scope.Site(site); others || !own && kind == claimsSite && isKnownText(site) {
			return fmt.Sprintf("%s %s is not one of this source's sites", name, quote(value))
		}
	case claimsQueueHost, claimsHost:
		if !c.ownsAddress(value, kind == claimsQueueHost) {
			return fmt.Sprintf("%s %s is not on one of this source's hosts", name, quote(value))
		}
	default:
		if slices.Contains(joinedIDs, name) && c.isElsewhere(value, false) {
			return fmt.Sprintf("%s %s names a host of another site", name, quote(value))
		}
	}
	return ""
}

// joinedIDs are those by which a BDII's clients join entries across the whole tree.
var joinedIDs = []string{
	"GlueClusterUniqueID", "GlueSubClusterUniqueID", "GlueCEHostingCluster", "GlueServiceUniqueID",
	"GLUE2ServiceID", "GLUE2EndpointID", "GLUE2ManagerID", "GLUE2ShareID", "GLUE2ResourceID",
}

// ownsAddress reports whether a URL, a host or a CE's ID is on the source's hosts. An HTCondor-CE's names two.
func (c *confiner) ownsAddress(text string, evenWithNoDot bool) bool {
	if !isKnownText(text) {
		return true
	}
	for address := range strings.FieldsSeq(text) {
		host := hostOf(address)
		if host == "" && (!strings.Contains(address, ".") || strings.HasPrefix(address, "file:///")) {
			continue // with a dot, another parser might find a host in it
		}
		if own, _ := c.scope.Host(host); !own && (evenWithNoDot || host == "" || strings.ContainsAny(host, ".:")) {
			return false
		}
		if strings.Contains(address, "/") {
			break // the rest is a queue's name, or a path
		}
	}
	return true
}

// isElsewhere reports whether an ID has a host of another site in it, or if told any foreign
// host, before one of the source's own. IDs are free text, though most are made from a host.
func (c *confiner) isElsewhere(id string, anyForeign bool) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(id), func(r rune) bool { return !isHostRune(r) }) {
		if word = strings.Trim(word, "."); !strings.Contains(word, ".") {
			continue
		}
		ownHost, others := c.scope.Host(word)
		if ownSite, _ := c.scope.Site(word); ownHost || ownSite {
			return false
		}
		if _, isPublic := publicsuffix.PublicSuffix(word); others || anyForeign && isPublic {
			return true
		}
	}
	return false
}

func isHostRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' || r == '-'
}
