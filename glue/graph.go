package glue

import (
	"slices"
	"strings"
)

// kind is the part that an entry plays in deriving targets.
type kind struct {
	class string
	id    string // the attribute that holds its ID, which is also the type of its RDN
	// shared says that other classes have the same id, so that a DN alone does not show the kind.
	shared bool
	noun   string
}

var (
	kindSite       = &kind{"GlueSite", "GlueSiteUniqueID", false, "site"}
	kindCluster    = &kind{"GlueCluster", "GlueClusterUniqueID", false, "cluster"}
	kindSubCluster = &kind{"GlueSubCluster", "GlueSubClusterUniqueID", false, "subcluster"}
	kindView       = &kind{"GlueVOView", "GlueVOViewLocalID", false, "VO view"}
	kindCE         = &kind{"GlueCE", "GlueCEUniqueID", false, "CE"}
	kindBindGroup  = &kind{"GlueCESEBindGroup", "GlueCESEBindGroupCEUniqueID", false, "storage binding"}

	kindService       = &kind{"GLUE2ComputingService", "GLUE2ServiceID", false, "service"}
	kindEndpoint      = &kind{"GLUE2ComputingEndpoint", "GLUE2EndpointID", false, "endpoint"}
	kindManager       = &kind{"GLUE2ComputingManager", "GLUE2ManagerID", false, "manager"}
	kindShare         = &kind{"GLUE2ComputingShare", "GLUE2ShareID", true, "share"}
	kindEnvironment   = &kind{"GLUE2ExecutionEnvironment", "GLUE2ResourceID", true, "execution environment"}
	kindBenchmark     = &kind{"GLUE2Benchmark", "GLUE2BenchmarkID", false, "benchmark"}
	kindApplication   = &kind{"GLUE2ApplicationEnvironment", "GLUE2ApplicationEnvironmentID", false, "application"}
	kindMappingPolicy = &kind{"GLUE2MappingPolicy", "GLUE2PolicyID", true, "mapping policy"}
	kindAccessPolicy  = &kind{"GLUE2AccessPolicy", "GLUE2PolicyID", true, "access policy"}
	kindToStorage     = &kind{"GLUE2ToStorageService", "GLUE2ToStorageServiceID", false, "storage binding"}

	// kindOtherShare is of storage or a cloud. It is known only so that keys to it do not dangle.
	kindOtherShare = &kind{"GLUE2StorageShare", "GLUE2ShareID", false, "share"}

	targetKinds = []*kind{
		kindSite, kindCluster, kindSubCluster, kindView, kindCE, kindBindGroup,
		kindService, kindEndpoint, kindManager, kindShare, kindEnvironment, kindBenchmark,
		kindApplication, kindMappingPolicy, kindAccessPolicy, kindToStorage, kindOtherShare,
	}
)

// kindOf goes by object class, and for an entry that lacks one by its DN and attributes.
func kindOf(e Entry, kinds []*kind) *kind {
	for name, value := range e.All() {
		if name == "objectClass" {
			if i := slices.IndexFunc(kinds, func(k *kind) bool { return k.class == value }); i >= 0 {
				return kinds[i]
			}
		}
	}
	rdn, _ := e.dn.RDN()
	for _, k := range kinds {
		if k.id == rdn && (!k.shared || hasAttributeOf(e, k.class)) {
			return k
		}
	}
	return nil
}

func hasAttributeOf(e Entry, class string) bool {
	for name := range e.All() {
		if strings.HasPrefix(name, class) {
			return true
		}
	}
	return false
}

// node is an entry that matters to targets, or a stand-in for one that is missing.
type node struct {
	Entry
	index int // in the document; -1 for a stand-in
	kind  *kind
	id    string
	key   string // of its DN
	site  string // as its DN gives it, if it does
	scope string // the outermost site in its DN, in lower case, which no key leaves

	service *node
	parent  *node   // the cluster of a CE, the manager of an environment
	members []*node // what links to it
}

func (n *node) add(member *node) {
	if n != nil {
		n.members = append(n.members, member)
	}
}

// graph finds the nodes of one document by kind, DN and ID.
type graph struct {
	byKind map[*kind][]*node // in the order of their DNs, so that the document's order does not count
	byDN   map[string]*node
	byID   map[nodeID][]*node
}

type nodeID struct {
	kind     *kind
	site, id string // in lower case
}

// anySite files a node for the keys of entries whose DN names no site.
const anySite = "\x00"

func newGraph(entries []Entry, kinds []*kind) graph {
	g := graph{byKind: map[*kind][]*node{}, byDN: map[string]*node{}, byID: map[nodeID][]*node{}}
	var nodes []*node
	for i, e := range entries {
		k := kindOf(e, kinds)
		if k == nil {
			continue
		}
		n := &node{Entry: e, index: i, kind: k, key: e.dn.Key()}
		n.site, n.scope = sitesOfDN(e.dn)
		n.scope = strings.ToLower(n.scope)
		if n.id, _ = e.first(k.id); !isKnownText(n.id) {
			_, n.id = e.dn.RDN()
		}
		nodes = append(nodes, n)
	}
	slices.SortFunc(nodes, func(a, b *node) int { return strings.Compare(a.key, b.key) })
	for _, n := range nodes {
		g.byKind[n.kind], g.byDN[n.key] = append(g.byKind[n.kind], n), n
		switch n.kind {
		case kindView, kindBenchmark, kindApplication, kindMappingPolicy, kindAccessPolicy, kindToStorage, kindBindGroup:
			continue // no key names these
		}
		for _, site := range [...]string{n.scope, anySite} {
			id := nodeID{n.kind, site, strings.ToLower(n.id)}
			g.byID[id] = append(g.byID[id], n)
		}
	}
	return g
}
