package glue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/query"
)

// kBPerGB is decimal, as both schemas define their units.
const kBPerGB = 1e6

// space is the size of an area on one medium, in GB.
type space struct{ total, used, free, reserved query.Value }

// readGB reads a size that was published in units of which perGB make a GB.
func readGB(text string, perGB float64) (query.Value, *fault) {
	n, why := parseNumber(text)
	if why != nil {
		return query.Value{}, why
	}
	return query.RealValue(n / perGB), nil
}

// space reads the sizes of an entry. name is that of its attributes, with a * for Total, Used and so on.
func (d *deriver) space(name string, n *node) space {
	size := func(which string) query.Value { return d.value(strings.Replace(name, "*", which, 1), readGB, n) }
	return space{size("Total"), size("Used"), size("Free"), size("Reserved")}.lessTemplate()
}

// lessTemplate drops the zeros that a template left: nothing has a total of zero, and
// where nothing is above zero, none of the sizes was measured.
func (s space) lessTemplate() space {
	if s.total.Float() == 0 {
		s.total = query.Value{}
	}
	if s.total.Float()+s.used.Float()+s.free.Float() == 0 {
		return space{}
	}
	return s
}

// or fills in what s does not know.
func (s space) or(other space) space {
	known := func(a, b query.Value) query.Value {
		if a.Kind() == query.Undefined {
			return b
		}
		return a
	}
	return space{known(s.total, other.total), known(s.used, other.used), known(s.free, other.free), known(s.reserved, other.reserved)}
}

func (it *Item) setSpace(prefix string, s space) {
	if s.total.Kind() == query.Real && s.used.Kind() == query.Real {
		s = s.or(space{free: query.RealValue(max(0, s.total.Float()-s.used.Float()))})
	}
	for name, v := range map[string]query.Value{"total_gb": s.total, "used_gb": s.used, "free_gb": s.free, "reserved_gb": s.reserved} {
		if v.Kind() != query.Undefined {
			it.fields[prefix+name] = v
		}
	}
}

// storageHosts returns the first host of a storage service, and the places by which others know it.
func storageHosts(site, id string, urls []string) (host string, places []string) {
	for _, address := range append(urls, strings.TrimPrefix(id, "glue:")) {
		if h := hostOf(address); isPublicName(h) {
			host, places = cmp.Or(host, h), append(places, h)
		}
	}
	slices.Sort(places)
	return host, append(slices.Compact(places), placeInSite(site, id))
}

// glue1Storage returns the areas of a storage element, or the element itself if it has none.
func (d *deriver) glue1Storage(se *node) (items []Item) {
	site := cmp.Or(d.glue1Site(se), d.source)
	host, places := storageHosts(site, se.id, nil)
	protocols := lowerSet(d.texts("GlueSEAccessProtocolType", d.members(se, kindAccessProtocol)...))
	newItem := func(rules []string, entries layers, area string) Item {
		it := d.newItem("glue1", site, host, rules, append(entries, d.layer(se)), se.id, area)
		it.places, it.fields["service"], it.fields["protocols"] = places, query.StringValue(se.id), protocols
		it.fields["implementation"] = d.value("GlueSEImplementationName", readText, se)
		*it.half.share.at(fShare), *it.half.share.at(fStatus) = textOrUnknown(area), d.value("GlueSEStatus", readOneOf(statuses), se)
		return it
	}
	for _, sa := range d.members(se, kindSA) {
		if d.exhausted() {
			break
		}
		infos := d.members(sa, kindVOInfo)
		rules := slices.Concat(d.texts("GlueSAAccessControlBaseRule", sa), d.texts("GlueVOInfoAccessControlBaseRule", infos...))
		it := newItem(rules, layers{d.layer(sa), d.layer(infos...)}, sa.id)
		it.fields["paths"] = sortedSet(slices.Concat(d.texts("GlueSAPath", sa), d.texts("GlueVOInfoPath", infos...)))
		it.fields["tokens"] = sortedSet(d.texts("GlueVOInfoTag", infos...))
		it.fields["latency"] = d.value("GlueSAAccessLatency", readLower, sa)
		it.fields["retention"] = lowerSet(d.texts("GlueSARetentionPolicy", sa))
		// GLUE 1.2 had only these two, in kB.
		older := space{used: d.read(source{"GlueSAStateUsedSpace", kBPerGB}, readGB, sa), free: d.read(source{"GlueSAStateAvailableSpace", kBPerGB}, readGB, sa)}
		it.setSpace("", d.space("GlueSA*OnlineSize", sa).or(older.lessTemplate()))
		it.setSpace("nearline_", d.space("GlueSA*NearlineSize", sa))
		items = append(items, it)
	}
	if items == nil {
		it := newItem(nil, nil, "")
		it.setSpace("", d.space("GlueSE*OnlineSize", se).or(d.space("GlueSESize*", se)))
		it.setSpace("nearline_", d.space("GlueSE*NearlineSize", se))
		items = append(items, it)
	}
	return items
}

// glue2Storage returns the shares of a storage service, or the service itself if it has none.
func (d *deriver) glue2Storage(service *node) (items []Item) {
	shares, capacities := d.members(service, kindStorageShare), d.members(service, kindServiceCapacity)
	if shares == nil && capacities == nil && !hasClass(service, "GLUE2StorageService") {
		return nil
	}
	endpoints, managers := d.members(service, kindAnyEndpoint), d.members(service, kindStorageManager)
	site := cmp.Or(d.glue2Site(service, service), d.source)
	host, places := storageHosts(site, service.id, d.texts("GLUE2EndpointURL", endpoints...))
	protocols := lowerSet(append(d.texts("GLUE2StorageAccessProtocolType", d.members(service, kindStorageProtocol)...), d.texts("GLUE2EndpointInterfaceName", endpoints...)...))
	implementation := textOrUnknown(cmp.Or(d.text("GLUE2ManagerProductName", managers...), d.text("GLUE2EndpointImplementationName", endpoints...)))
	newItem := func(rules []string, entries layers, share string) Item {
		it := d.newItem("glue2", site, host, rules, append(entries, d.layer(managers...), d.layer(service)), service.id, share)
		it.places, it.fields["service"] = places, query.StringValue(service.id)
		it.fields["protocols"], it.fields["implementation"] = protocols, implementation
		*it.half.share.at(fShare) = textOrUnknown(share)
		return it
	}
	for _, n := range shares {
		if d.exhausted() {
			break
		}
		own := d.members(n, kindShareCapacity)
		it := newItem(d.storageRules(n, endpoints), layers{d.layer(n), d.layer(own...)}, n.id)
		*it.half.share.at(fStatus) = d.value("GLUE2StorageShareServingState", readOneOf(statuses), n)
		it.fields["paths"] = sortedSet(d.texts("GLUE2StorageSharePath", n))
		it.fields["tokens"] = sortedSet(d.texts("GLUE2StorageShareTag", n))
		it.fields["latency"] = d.value("GLUE2StorageShareAccessLatency", readLower, n)
		it.fields["retention"] = lowerSet(d.texts("GLUE2StorageShareRetentionPolicy", n))
		if pool := d.text("GLUE2StorageShareSharingID", n); !strings.EqualFold(pool, "dedicated") {
			it.fields["sharing_id"] = textOrUnknown(pool)
		}
		d.setCapacities(&it, kindShareCapacity.class, own)
		items = append(items, it)
	}
	if items == nil {
		it := newItem(d.accessRules(endpoints...), layers{d.layer(capacities...)}, "")
		d.setCapacities(&it, kindServiceCapacity.class, capacities)
		items = append(items, it)
	}
	return items
}

// storageRules returns a share's own rules, or else those of its endpoints, or else of its service's.
func (d *deriver) storageRules(share *node, serviceEndpoints []*node) []string {
	if policies := d.members(share, kindMappingPolicy); policies != nil {
		return d.texts("GLUE2PolicyRule", policies...)
	}
	if own, _ := d.linked(share, kindAnyEndpoint, "GLUE2ShareEndpointForeignKey", "GLUE2StorageShareStorageEndpointForeignKey"); own != nil {
		return d.accessRules(own...)
	}
	return d.accessRules(serviceEndpoints...)
}

// setCapacities takes the online and the nearline capacity. Other types, such as cache, overlap with these.
func (d *deriver) setCapacities(it *Item, class string, capacities []*node) {
	var online, nearline space
	for _, c := range capacities {
		switch strings.ToLower(d.text(class+"Type", c)) {
		case "online", "":
			online = online.or(d.space(class+"*Size", c))
		case "nearline":
			nearline = nearline.or(d.space(class+"*Size", c))
		}
	}
	it.setSpace("", online)
	it.setSpace("nearline_", nearline)
}

func lowerSet(texts []string) query.Value {
	for i, text := range texts {
		texts[i] = strings.ToLower(text)
	}
	return sortedSet(texts)
}
