package glue

import (
	"slices"
	"strings"
)

// key is an entry's reference to another.
type key struct {
	attribute, id string
	place         int
}

// keys returns what an entry's attributes of these names say of nodes of one
// kind. A GLUE 1 key holds an RDN, whose type says which kind it names.
func (d *deriver) keys(n *node, to *kind, names ...string) []key {
	d.spend(len(n.packed) / 16)
	var keys []key
	place := -1
	for name, value := range n.All() {
		place++
		if !slices.ContainsFunc(names, func(want string) bool { return sameName(name, want) }) {
			continue
		}
		if name == "GlueForeignKey" || name == "GlueChunkKey" {
			rdnType, id, _ := strings.Cut(value, "=")
			if !strings.EqualFold(strings.TrimSpace(rdnType), to.id) {
				continue
			}
			value = strings.TrimSpace(id)
		}
		if isKnownText(value) {
			keys = append(keys, key{name, value, place})
		}
	}
	return keys
}

// find returns the node with an ID, as seen from another. IDs get reused, so it
// prefers the same service and then the nearest DN, and never takes another site's.
func (d *deriver) find(from *node, to *kind, id string) *node {
	id = strings.ToLower(id)
	found := d.byID[nodeID{to, from.scope, id}]
	if found == nil && from.scope == "" {
		found = d.byID[nodeID{to, anySite, id}]
	} else if found == nil {
		found = d.byID[nodeID{to, "", id}]
	}
	switch len(found) {
	case 0:
		if plain := unescape(id); plain != id {
			return d.find(from, to, plain)
		}
		return nil
	case 1:
		return found[0]
	}
	if own := d.inService(found, from.service); own != nil {
		found = own
	}
	d.spend(4 * len(found))
	return slices.MaxFunc(found, func(a, b *node) int { return nearness(from, a) - nearness(from, b) })
}

// inService returns those of the nodes with one ID that belong to a service.
// Their services are settled before any key names them.
func (d *deriver) inService(alike []*node, service *node) []*node {
	if service == nil {
		return nil
	}
	if d.byService[&alike[0]] == nil {
		d.byService[&alike[0]] = map[*node][]*node{}
		for _, n := range alike {
			d.byService[&alike[0]][n.service] = append(d.byService[&alike[0]][n.service], n)
		}
	}
	return d.byService[&alike[0]][service]
}

func nearness(a, b *node) int {
	common := 0
	for i, j := len(a.key)-1, len(b.key)-1; i >= 0 && j >= 0 && a.key[i] == b.key[j]; i, j = i-1, j-1 {
		common++
	}
	return common
}

// linked returns the nodes that an entry's keys name, and reports the keys that name none.
func (d *deriver) linked(n *node, to *kind, names ...string) (found []*node, dangling []key) {
	for _, k := range d.keys(n, to, names...) {
		if other := d.find(n, to, k.id); other != nil {
			found = append(found, other)
		} else if !d.exhausted() && (to != kindShare || d.find(n, kindOtherShare, k.id) == nil) {
			dangling = append(dangling, k)
			d.report(n, k.place, "dangling-key", "%s names the %s %s, which is not published", k.attribute, to.noun, quote(k.id))
		}
	}
	return distinct(found), dangling
}

// owners returns the nodes that an entry belongs to: by key, or else by DN nesting.
func (d *deriver) owners(n *node, to *kind, names ...string) []*node {
	found, _ := d.linked(n, to, names...)
	if found == nil {
		if above := d.enclosing(n, to); above != nil {
			return []*node{above}
		}
	}
	return found
}

func (d *deriver) enclosing(n *node, to *kind) *node {
	for dn := DN(n.key).Parent(); dn != ""; dn = dn.Parent() {
		if above := d.byDN[string(dn)]; above != nil && above.kind == to {
			return above
		}
	}
	return nil
}

// container is like owners for a cluster, service or manager. These only hold
// others together, so where one is not published, a stand-in does that.
func (d *deriver) container(n *node, to *kind, names ...string) *node {
	found, dangling := d.linked(n, to, names...)
	if found != nil {
		return found[0]
	}
	if above := d.enclosing(n, to); above != nil {
		return above
	}
	for dn := n.dn.Parent(); dn != ""; dn = dn.Parent() {
		if name, id := dn.RDN(); name == to.id {
			return d.standIn(n, to, id)
		}
	}
	if dangling != nil {
		return d.standIn(n, to, dangling[0].id)
	}
	return nil
}

// standInID tells stand-ins apart. Services often give their managers the same ID.
type standInID struct {
	nodeID
	service *node
}

func (d *deriver) standIn(from *node, k *kind, id string) *node {
	if published := d.find(from, k, id); published != nil {
		return published
	}
	at := standInID{nodeID: nodeID{k, from.scope, strings.ToLower(id)}}
	if k == kindManager {
		at.service = from.service
	}
	if d.standIns[at] == nil {
		d.standIns[at] = &node{index: -1, kind: k, id: id, site: from.site, scope: from.scope}
	}
	return d.standIns[at]
}

// members returns the nodes of one kind that link to n, which may be nil.
func (d *deriver) members(n *node, k *kind) []*node {
	found := d.membersOnce(n, k)
	d.spend(len(found))
	return found
}

// membersOnce is members for a caller that does not walk them, and so takes no step for each.
func (d *deriver) membersOnce(n *node, k *kind) []*node {
	if n == nil {
		return nil
	}
	at := membership{n, k}
	found, ok := d.memberships[at]
	if !ok {
		for _, m := range n.members {
			if m.kind == k {
				found = append(found, m)
			}
		}
		found = slices.Clip(distinct(found))
		d.memberships[at] = found
	}
	return found
}

type membership struct {
	of   *node
	kind *kind
}

// distinct sorts nodes by DN and drops repeats.
func distinct(nodes []*node) []*node {
	slices.SortFunc(nodes, func(a, b *node) int { return strings.Compare(a.key, b.key) })
	return slices.Compact(nodes)
}

// layer returns the entries of nodes, leaving out nil and stand-ins.
func (d *deriver) layer(nodes ...*node) []Entry {
	if len(nodes) == 1 && nodes[0] != nil && nodes[0].index >= 0 {
		return d.doc.Entries[nodes[0].index : nodes[0].index+1]
	}
	var entries []Entry
	for _, n := range nodes {
		if n != nil && n.index >= 0 {
			entries = append(entries, n.Entry)
		}
	}
	d.spend(4 * len(entries))
	return entries
}
