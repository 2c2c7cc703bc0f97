package glue

import (
	"maps"
	"slices"
	"strings"
)

// sitesOfDN returns the nearest and the outermost Mds-Vo-name or GLUE2DomainID that names a site.
func sitesOfDN(dn DN) (nearest, outermost string) {
	for ; dn != ""; dn = dn.Parent() {
		if !strings.HasPrefix(string(dn), "Mds-Vo-name=") && !strings.HasPrefix(string(dn), "GLUE2DomainID=") {
			continue
		}
		name, value := dn.RDN()
		if name == "GLUE2DomainID" {
			value = domainName(value)
		} else if strings.EqualFold(value, "local") || strings.EqualFold(value, "resource") {
			continue
		}
		if outermost = textOr(value, outermost); nearest == "" {
			nearest = outermost
		}
	}
	return nearest, outermost
}

// domainName returns the site that a domain's ID names, or "" for a placeholder.
func domainName(id string) string {
	if hasPrefixFold(id, "urn:ad:") {
		id = id[len("urn:ad:"):]
	}
	return textOr(id, "")
}

func textOr(text, otherwise string) string {
	if isKnownText(text) {
		return text
	}
	return otherwise
}

// sites returns the sites that a document describes: those of its targets, and
// those that only its DNs name. It is an aggregate if one schema has several;
// a site may well spell its name differently in each.
func (d *deriver) sites() (names []string, aggregate bool) {
	byLower, perSchema := map[string]string{}, map[bool]map[string]bool{false: {}, true: {}}
	note := func(site string, n *node) {
		lower := strings.ToLower(site)
		byLower[lower], perSchema[strings.HasPrefix(n.kind.class, "GLUE2")][lower] = site, true
	}
	withTargets := map[string]bool{}
	for _, t := range d.targets {
		if withTargets[t.origin.scope] = true; t.Site() != d.source || t.origin.scope != "" {
			note(t.Site(), t.origin)
		}
	}
	for _, k := range targetKinds {
		for _, n := range d.byKind[k] {
			if n.scope != "" && !withTargets[n.scope] {
				_, site := sitesOfDN(n.dn)
				withTargets[n.scope] = true
				note(site, n)
			}
		}
	}
	if len(byLower) == 0 && len(d.targets) > 0 {
		return []string{d.source}, false
	}
	return slices.Sorted(maps.Values(byLower)), len(perSchema[false]) > 1 || len(perSchema[true]) > 1
}
