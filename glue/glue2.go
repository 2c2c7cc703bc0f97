package glue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/query"
)

// deriveGLUE2 pairs each share with the execution environments that it can use.
func (d *deriver) deriveGLUE2() {
	d.linkGLUE2()
	mapped := map[serviceQueue]bool{}
	for _, n := range d.byKind[kindShare] {
		if q := queueOf(n); q.queue != "" && d.members(n, kindMappingPolicy) != nil {
			mapped[q] = true
		}
	}
	for _, n := range d.byKind[kindShare] {
		if d.exhausted() {
			return
		}
		d.deriveShare(n, mapped[queueOf(n)])
	}
}

type serviceQueue struct {
	service *node
	queue   string
}

func queueOf(share *node) serviceQueue {
	queue, _ := share.first("GLUE2ComputingShareMappingQueue")
	return serviceQueue{share.service, queue}
}

// linkGLUE2 follows keys from the top down, since a key looks in its own service first.
func (d *deriver) linkGLUE2() {
	join := func(k *kind, keys ...string) {
		for _, n := range d.byKind[k] {
			n.service = d.container(n, kindService, keys...)
			n.service.add(n)
		}
	}
	join(kindEndpoint, "GLUE2EndpointServiceForeignKey", "GLUE2ComputingEndpointComputingServiceForeignKey")
	join(kindManager, "GLUE2ManagerServiceForeignKey", "GLUE2ComputingManagerComputingServiceForeignKey")
	join(kindShare, "GLUE2ShareServiceForeignKey", "GLUE2ComputingShareComputingServiceForeignKey")
	join(kindToStorage, "GLUE2ToStorageServiceComputingServiceForeignKey")
	for _, env := range d.byKind[kindEnvironment] {
		env.service = d.container(env, kindService)
		env.parent = d.container(env, kindManager, "GLUE2ResourceManagerForeignKey", "GLUE2ExecutionEnvironmentComputingManagerForeignKey")
		if env.parent != nil {
			env.service = cmp.Or(env.parent.service, env.service)
		}
		env.service.add(env)
	}

	attach := func(k *kind, owners func(n *node) []*node) {
		for _, n := range d.byKind[k] {
			if d.exhausted() {
				return
			}
			n.service = cmp.Or(n.service, d.container(n, kindService))
			for _, owner := range owners(n) {
				owner.add(n)
			}
		}
	}
	toShares := func(keys ...string) func(*node) []*node {
		return func(n *node) []*node { shares, _ := d.linked(n, kindShare, keys...); return shares }
	}
	attach(kindEnvironment, toShares("GLUE2ResourceShareForeignKey", "GLUE2ExecutionEnvironmentComputingShareForeignKey"))
	attach(kindEndpoint, toShares("GLUE2EndpointShareForeignKey", "GLUE2ComputingEndpointComputingShareForeignKey"))
	attach(kindMappingPolicy, func(n *node) []*node { return d.owners(n, kindShare, "GLUE2MappingPolicyShareForeignKey") })
	attach(kindAccessPolicy, func(n *node) []*node { return d.owners(n, kindEndpoint, "GLUE2AccessPolicyEndpointForeignKey") })
	attach(kindBenchmark, func(n *node) []*node {
		return d.environmentsOrManager(n, "GLUE2BenchmarkExecutionEnvironmentForeignKey", "GLUE2BenchmarkComputingManagerForeignKey")
	})
	attach(kindApplication, func(n *node) []*node {
		return d.environmentsOrManager(n, "GLUE2ApplicationEnvironmentExecutionEnvironmentForeignKey", "GLUE2ApplicationEnvironmentComputingManagerForeignKey")
	})
}

// environmentsOrManager returns what a benchmark or an application is about.
func (d *deriver) environmentsOrManager(n *node, environmentKey, managerKey string) []*node {
	if found := d.owners(n, kindEnvironment, environmentKey); found != nil || d.keys(n, kindEnvironment, environmentKey) != nil {
		return found
	}
	return []*node{cmp.Or(d.container(n, kindManager, managerKey), d.managerOf(n.service))}
}

func (d *deriver) managerOf(service *node) *node {
	if managers := d.membersOnce(service, kindManager); managers != nil {
		return managers[0]
	}
	return nil
}

func (d *deriver) deriveShare(n *node, queueIsMapped bool) {
	environments, dangling := d.linked(n, kindEnvironment, "GLUE2ShareResourceForeignKey", "GLUE2ComputingShareExecutionEnvironmentForeignKey")
	if environments = distinct(append(environments, d.members(n, kindEnvironment)...)); environments == nil && dangling == nil {
		environments = d.members(n.service, kindEnvironment)
	}
	endpoints, submission := d.endpointsOf(n)

	// A share with no policy beside shares that have one is ARC's total for the queue.
	policies := d.members(n, kindMappingPolicy)
	if policies == nil && !queueIsMapped {
		for _, e := range submission {
			policies = append(policies, d.members(e, kindAccessPolicy)...)
		}
	}
	rules := parseRules(d.texts("GLUE2PolicyRule", policies...))
	if !rules.allowsAny() && (policies != nil || !queueIsMapped) {
		d.report(n, -1, "no-vo", "no access rule admits a VO to %s", d.describe(n))
	}

	byManager := map[*node]*share{}
	d.emit(n, environments, func(env *node) *share {
		manager := d.managerOf(n.service)
		if env != nil {
			manager = cmp.Or(env.parent, manager)
		}
		if byManager[manager] == nil {
			byManager[manager] = d.glue2Share(n, manager, endpoints, submission, rules)
		}
		return byManager[manager]
	}, d.glue2Hardware)
	d.checkGLUE2Limits(n, environments)
}

// endpointsOf returns a share's endpoints, and those of them that take jobs.
func (d *deriver) endpointsOf(n *node) (all, submission []*node) {
	all, dangling := d.linked(n, kindEndpoint, "GLUE2ShareEndpointForeignKey", "GLUE2ComputingShareComputingEndpointForeignKey")
	all = append(all, d.members(n, kindEndpoint)...)
	if dangling != nil || !slices.ContainsFunc(all, d.takesJobs) {
		all = append(all, d.members(n.service, kindEndpoint)...)
	}
	all = distinct(all)
	return all, slices.DeleteFunc(slices.Clone(all), func(e *node) bool { return !d.takesJobs(e) })
}

func (d *deriver) takesJobs(endpoint *node) bool {
	capabilities := d.texts("GLUE2EndpointCapability", endpoint)
	return capabilities == nil || slices.ContainsFunc(capabilities, func(c string) bool {
		c = strings.ToLower(c)
		return strings.HasSuffix(c, "jobcreation") || strings.HasSuffix(c, "jobexecution")
	})
}

func (d *deriver) glue2Share(n, manager *node, endpoints, submission []*node, rules access) *share {
	s := &share{entries: layers{d.layer(n), d.layer(submission...), d.layer(manager), d.layer(n.service)}}
	d.fill(s.values[:], fSource, inGLUE2, n, manager)
	d.checkShare(s, inGLUE2, n, manager)
	if !d.doc.InGLUE() {
		readLabelled(n, fTotalSlots, s.at(fTotalSlots))
	}
	*s.at(fShare) = query.StringValue(n.id)
	*s.at(fCloseStorage) = sortedSet(d.texts("GLUE2ToStorageServiceStorageServiceForeignKey", d.members(n.service, kindToStorage)...))
	s.setAccess(rules)

	var host string
	for _, e := range submission {
		endpoint := Endpoint{URL: d.text("GLUE2EndpointURL", e), Interface: d.text("GLUE2EndpointInterfaceName", e)}
		if endpoint.URL != "" {
			s.endpoints = append(s.endpoints, endpoint)
		}
	}
	slices.SortFunc(s.endpoints, func(a, b Endpoint) int {
		return cmp.Or(strings.Compare(a.URL, b.URL), strings.Compare(a.Interface, b.Interface))
	})
	s.endpoints = slices.Compact(s.endpoints)
	if len(s.endpoints) > 0 {
		host = hostOf(s.endpoints[0].URL)
	}
	for _, e := range slices.Concat(submission, endpoints) {
		if host == "" {
			host = hostOf(d.text("GLUE2EndpointURL", e))
		}
	}
	*s.at(fCEType) = d.glue2CEType(n.service, host, submission)
	*s.at(fHealth), _ = d.bestState("GLUE2EndpointHealthState", healths, submission)
	if state, all := d.bestState("GLUE2EndpointServingState", statuses, submission); all && state.Text() != "production" {
		*s.at(fStatus) = state
	}
	s.downtimes = d.commonDowntime(submission)

	pool := ""
	if manager != nil {
		pool = manager.id
	}
	d.place(s, d.glue2Schema(), cmp.Or(domainName(d.text("GLUE2ServiceAdminDomainForeignKey", n.service)), n.site), host, pool)
	d.glue2Queues[s.queueKey()] = append(d.glue2Queues[s.queueKey()], s)
	return s
}

// glue2CEType names the middleware on one host, as a queue may have CEs of several kinds.
func (d *deriver) glue2CEType(service *node, host string, submission []*node) query.Value {
	var implementation string
	hints := []string{d.text("GLUE2ServiceType", service)}
	for _, e := range submission {
		if own := hostOf(d.text("GLUE2EndpointURL", e)); own == host || own == "" {
			implementation = cmp.Or(implementation, d.text("GLUE2EndpointImplementationName", e))
			hints = append(hints, d.text("GLUE2EndpointInterfaceName", e))
		}
	}
	return ceType(implementation, hints...)
}

// bestState returns the best of the endpoints' states, and whether there are endpoints and each has one.
func (d *deriver) bestState(attribute string, states []string, endpoints []*node) (best query.Value, all bool) {
	read, rank := readOneOf(states), len(states)
	all = len(endpoints) > 0
	for _, e := range endpoints {
		state := d.read(source{attribute, 1}, read, e)
		if i := slices.Index(states, state.Text()); i < 0 {
			all = false
		} else if i < rank {
			best, rank = state, i
		}
	}
	return best, all
}

// glue2Schema names the format that the entries were made from, unless that was a rendering of GLUE.
func (d *deriver) glue2Schema() string {
	if d.doc.InGLUE() {
		return "glue2"
	}
	return d.doc.Format
}
