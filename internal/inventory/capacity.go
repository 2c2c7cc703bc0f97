package inventory

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/query"
)

// figure is a count that may be unknown.
type figure struct {
	n     int64
	known bool
}

func (f figure) max(g figure) figure  { return figure{max(f.n, g.n), f.known || g.known} }
func (f figure) plus(g figure) figure { return figure{f.n + g.n, f.known || g.known} }

func (f figure) atMost(limit figure) figure {
	if limit.known {
		f.n = min(f.n, limit.n)
	}
	return f
}

func (f figure) addTo(sum **int64) {
	if f.known && *sum == nil {
		*sum = new(f.n)
	} else if f.known {
		**sum += f.n
	}
}

// target is a target with the names of what it has in common with others.
type target struct {
	*glue.Target
	now                                time.Time
	cluster, queue, share, environment string
}

func newTarget(of *glue.Target, now time.Time) *target {
	t := &target{Target: of, now: now, queue: of.QueueKey()}
	t.cluster, t.environment = strings.ToLower(t.text("cluster")), t.text("environment")
	t.share = t.queue + "\x00" + t.text("share")
	if t.environment != "" {
		t.environment += "\x00" + t.HardwareKey() // as IDs get reused
	}
	return t
}

func (t *target) Attribute(name string) query.Value {
	f, _ := glue.LookupField(name)
	return f.Value(t.Target, t.now)
}

func (t *target) text(name string) string { return t.Attribute(name).Text() }

func (t *target) figure(name string) figure {
	v := t.Attribute(name)
	return figure{v.Int(), v.Kind() == query.Integer}
}

// cores returns those of all nodes of the target's kind, or 0 if that is unknown.
func (t *target) cores() float64 {
	if cores := t.Attribute("GlueSubClusterLogicalCPUs").Float(); cores > 0 {
		return cores
	}
	return t.Attribute("GLUE2ExecutionEnvironmentTotalInstances").Float() * t.Attribute("node_cores").Float()
}

// cluster is what all targets of a cluster say of it, selected or not.
type cluster struct {
	slots      figure
	cores      map[string]float64 // by environment
	allCores   float64            // as far as they are known
	platforms  map[string]bool
	platformOf map[string]string // by share
	spanning   map[string]bool   // the shares that are on several platforms
}

func surveyClusters(all iter.Seq[*glue.Target]) map[string]*cluster {
	clusters := map[string]*cluster{}
	for of := range all {
		t := newTarget(of, time.Time{})
		c := clusters[t.cluster]
		if c == nil {
			c = &cluster{cores: map[string]float64{}, platforms: map[string]bool{}, platformOf: map[string]string{}, spanning: map[string]bool{}}
			clusters[t.cluster] = c
		}
		c.slots = c.slots.max(t.figure("total_slots"))
		if _, seen := c.cores[t.environment]; !seen {
			c.cores[t.environment] = t.cores()
			c.allCores += c.cores[t.environment]
		}
		platform := t.text("platform")
		if other, seen := c.platformOf[t.share]; seen && other != platform {
			c.spanning[t.share] = true
		}
		c.platforms[platform], c.platformOf[t.share] = true, platform
	}
	return clusters
}

// slotsOf returns the slots that some of the cluster's targets reach: the largest
// total_slots, or the part of it that their kinds of node make up.
func (c *cluster) slotsOf(targets []*target, exclusive bool) (slots figure) {
	var cores float64
	reached, sized := map[string]bool{}, true
	for _, t := range targets {
		if slots = slots.max(t.figure("total_slots")); !reached[t.environment] {
			reached[t.environment] = true
			cores, sized = cores+c.cores[t.environment], sized && c.cores[t.environment] > 0
		}
	}
	switch {
	case len(reached) == len(c.cores):
	case sized:
		// Where the nodes have more cores than the cluster has slots, each kind gives up the same fraction.
		return slots.atMost(figure{int64(min(cores, cores*float64(c.slots.n)/c.allCores)), true})
	case exclusive && len(c.platforms) > 1:
		return figure{}
	}
	return slots
}

// onOnePlatform leaves out the shares whose load cannot be put down to one platform.
func (c *cluster) onOnePlatform(targets []*target) []*target {
	return slices.DeleteFunc(targets, func(t *target) bool { return c.spanning[t.share] })
}

// freeSlots adds up the free slots of one cluster. Shares that have a kind of
// node in common see the same idle slots, so only the largest of them counts.
func freeSlots(targets []*target) (sum figure) {
	joined, first := partition{}, map[string]string{}
	onUnknown := slices.ContainsFunc(targets, func(t *target) bool { return t.environment == "" })
	for _, t := range targets {
		if onUnknown { // which may be any of the others
			joined.join(t.environment, "")
		} else if other, seen := first[t.share]; seen {
			joined.join(t.environment, other)
		} else {
			first[t.share] = t.environment
		}
	}
	pools := map[string]figure{}
	for _, t := range targets {
		pool := joined.find(t.environment)
		pools[pool] = pools[pool].max(t.figure("free_slots"))
	}
	for _, free := range pools {
		sum = sum.plus(free)
	}
	return sum
}

// partition is a union-find: each name leads to another of its set, except the one that stands for the set.
type partition map[string]string

func (p partition) find(name string) string {
	next, ok := p[name]
	if !ok {
		return name
	}
	p[name] = p.find(next)
	return p[name]
}

func (p partition) join(a, b string) {
	if a, b = p.find(a), p.find(b); a != b {
		p[a] = b
	}
}

// load is a count of jobs.
type load struct{ running, waiting figure }

func (l load) max(m load) load  { return load{l.running.max(m.running), l.waiting.max(m.waiting)} }
func (l load) plus(m load) load { return load{l.running.plus(m.running), l.waiting.plus(m.waiting)} }

// jobs adds up the jobs of one cluster. Hosts that front a queue of the same name count the same jobs.
func jobs(targets []*target) (running, waiting figure) {
	byHostAndQueue := map[string]map[string]*target{}
	for _, t := range targets {
		if byHostAndQueue[t.queue] == nil {
			byHostAndQueue[t.queue] = map[string]*target{}
		}
		byHostAndQueue[t.queue][t.share] = t
	}
	byQueue := map[string]load{}
	for _, shares := range byHostAndQueue {
		queue, jobs := queueLoad(shares)
		byQueue[queue] = byQueue[queue].max(jobs)
	}
	var sum load
	for _, jobs := range byQueue {
		sum = sum.plus(jobs)
	}
	return sum.running, sum.waiting
}

// queueLoad adds up the shares of one queue. A bare CE, or a share with no rules
// such as ARC's total, counts the whole queue; and so do shares that all say the same.
func queueLoad(shares map[string]*target) (queue string, jobs load) {
	var whole, parts, one load
	distinct := map[load]bool{}
	for _, t := range shares {
		queue, one = t.text("queue"), load{t.figure("running_jobs"), t.figure("waiting_jobs")}
		if t.text("share") == "" || t.Attribute("rules").Len() == 0 {
			whole = whole.max(one)
		} else {
			parts, distinct[one] = parts.plus(one), true
		}
	}
	if len(distinct) == 1 {
		for same := range distinct {
			parts = same
		}
	}
	return queue, whole.max(parts)
}
