package glue

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/query"
)

const (
	maxTargets = 1_000_000
	// Links multiply: n shares on n kinds of node are n² targets. Deriving counts
	// its steps, and may take this many, plus a few for each byte of entries.
	baseSteps    = 20_000_000
	stepsPerByte = 4
)

// Derivation is what a document means.
type Derivation struct {
	// Targets are in the order of their IDs.
	Targets []Target
	// Sites are the sorted names of the sites that the document describes.
	Sites []string
	// Aggregate says that it gathers several sites, as a top BDII does.
	Aggregate bool
	// Problems are the document's own, and those found in deriving.
	Problems []Problem
}

// Derive finds the targets in what a source published. The order of the entries
// does not count. It fails only where links multiply past the limits.
func Derive(source string, doc *Document) (*Derivation, error) {
	d := newDeriver(source, doc, targetKinds)
	d.deriveGLUE2()
	d.deriveGLUE1()
	if d.exhausted() {
		return nil, errors.New("the document's links multiply into too many targets; link each share to its own hardware, or push several sources")
	}
	sites, aggregate := d.sites()
	return &Derivation{Targets: d.identify(), Sites: sites, Aggregate: aggregate, Problems: d.problems.List()}, nil
}

func newDeriver(source string, doc *Document, kinds []*kind) *deriver {
	d := &deriver{
		graph: newGraph(doc.Entries, kinds), source: source, doc: doc, steps: baseSteps,
		problems: doc.Problems.clone(), reported: map[reportedAt]bool{},
		standIns: map[standInID]*node{}, memberships: map[membership][]*node{},
		hardware: map[*node]*hardware{}, installed: map[*node]*installed{},
		byService: map[**node]map[*node][]*node{}, glue2Queues: map[string][]*share{},
	}
	for _, e := range doc.Entries {
		d.steps += stepsPerByte * len(e.packed)
	}
	return d
}

type deriver struct {
	graph
	source string
	doc    *Document
	steps  int // that are left

	standIns    map[standInID]*node
	byService   map[**node]map[*node][]*node // for each list of byID
	memberships map[membership][]*node
	hardware    map[*node]*hardware
	installed   map[*node]*installed // by manager
	glue2Queues map[string][]*share  // by queue key

	targets  []draft
	problems Problems
	reported map[reportedAt]bool
}

// draft is a target, with what tells it from another that hashes the same.
type draft struct {
	Target
	origin, environment *node
}

type reportedAt struct {
	node  *node
	place int
	code  string
}

var unknownHardware = &hardware{}

func (d *deriver) spend(steps int) { d.steps -= steps }
func (d *deriver) exhausted() bool { return d.steps < 0 || len(d.targets) > maxTargets }

// report notes a problem with one attribute of an entry, or with all of it for place -1, once.
func (d *deriver) report(n *node, place int, code, format string, args ...any) {
	if at := (reportedAt{n, place, code}); !d.reported[at] {
		d.reported[at] = true
		d.problems.Add(Problem{Code: code, DN: n.dn, Line: d.doc.line(n.index, place), Message: fmt.Sprintf(format, args...)})
	}
}

// describe names a queue's entry as its site knows it. A site has never seen the IDs that an importer made.
func (d *deriver) describe(n *node) string {
	if d.doc.InGLUE() {
		return "the " + n.kind.noun + " " + quote(n.id)
	}
	queue, _ := n.first("GLUE2ComputingShareMappingQueue")
	switch name, _ := n.first("GLUE2EntityName"); {
	case name == "":
		return "the site's queue"
	case queue == "":
		return "the nodes " + quote(name)
	case queue == name:
		return "the queue " + quote(queue)
	default:
		return "the queue " + quote(queue) + " on the nodes " + quote(name)
	}
}

func (d *deriver) reportFault(n *node, place int, why *fault, attribute, text string) {
	if !d.doc.InGLUE() && (!isKnownText(text) || text == "unknown" || text == "999999999") {
		return // an importer wrote it, where the schema demands what the site's format does not have
	}
	d.report(n, place, why.code, "%s %s %s, so it counts as unknown", attribute, quote(text), why.reason)
}

// read returns an attribute's value in the first of the nodes that has it at all.
func (d *deriver) read(s source, read reader, nodes ...*node) query.Value {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		d.spend(len(n.packed) / 64)
		if text, place := n.first(s.name); place >= 0 {
			v, why := read(text, s.scale)
			if why != nil {
				d.reportFault(n, place, why, s.name, text)
			}
			return v
		}
	}
	return query.Value{}
}

func (d *deriver) text(attribute string, nodes ...*node) string {
	return d.read(source{attribute, 1}, readText, nodes...).Text()
}

// texts returns the known values of an attribute that may have several.
func (d *deriver) texts(attribute string, nodes ...*node) []string {
	var texts []string
	for _, n := range nodes {
		d.spend(len(n.packed) / 16)
		place := 0
		for name, value := range n.All() {
			if name == attribute {
				if _, why := readText(value, 1); why != nil {
					d.reportFault(n, place, why, name, value)
				} else {
					texts = append(texts, value)
				}
			}
			place++
		}
	}
	return texts
}

// fill reads the fields from first on that need no more than their attributes in one schema.
func (d *deriver) fill(values []query.Value, first slot, schema func(*Field) []source, nodes ...*node) {
	for i := range values {
		f := &fieldTable[first+slot(i)]
		from := nodes
		for _, s := range schema(f) {
			if f.read == nil {
				break
			}
			if values[i] = d.read(s, f.read, from...); values[i].Kind() != query.Undefined {
				break
			}
			// A placeholder overrides too, so the next attribute is not inherited past it.
			if at := slices.IndexFunc(from, func(n *node) bool { return n != nil && n.has(s.name) }); at >= 0 {
				from = from[:at+1]
			}
		}
	}
}

func inGLUE1(f *Field) []source { return f.glue1 }
func inGLUE2(f *Field) []source { return f.glue2 }

// place gives a share the fields that say where it is, and those that follow from the rest.
func (d *deriver) place(s *share, schema, site, host, pool string) {
	site = cmp.Or(site, d.source)
	*s.at(fSource), *s.at(fSchema) = query.StringValue(d.source), query.StringValue(schema)
	*s.at(fSite), *s.at(fHost) = query.StringValue(site), textOrUnknown(host)
	*s.at(fCluster) = query.StringValue(strings.TrimSuffix(site+"/"+cmp.Or(pool, host), "/"))
	urls := make([]string, len(s.endpoints))
	for i, e := range s.endpoints {
		urls[i] = e.URL
	}
	*s.at(fEndpoints) = sortedSet(urls)
	s.setWaitingPerRunning()
	d.spend(8 * (len(s.access) + len(s.endpoints)))
}

func (s *share) setWaitingPerRunning() {
	*s.at(fWaitingPerRunning) = query.Value{}
	if waiting, running := s.at(fWaitingJobs), s.at(fRunningJobs); waiting.Kind() == query.Integer && running.Kind() == query.Integer {
		*s.at(fWaitingPerRunning) = query.RealValue(waiting.Float() / max(running.Float(), 1))
	}
}

// emit adds a target for a share on each of its environments, or on unknown hardware.
func (d *deriver) emit(origin *node, environments []*node, shareOn func(environment *node) *share, hardwareOf func(*node) *hardware) {
	if len(environments) == 0 {
		d.report(origin, -1, "no-hardware", "no hardware was found for %s", d.describe(origin))
		environments = []*node{nil}
	}
	alike := map[string]int{}
	first := len(d.targets)
	for _, env := range environments {
		if d.exhausted() {
			return
		}
		if env != nil && d.hardware[env] == nil {
			d.hardware[env] = hardwareOf(env)
		}
		h := cmp.Or(d.hardware[env], unknownHardware)
		alike[h.kindKey]++
		d.targets = append(d.targets, draft{Target{share: shareOn(env), hardware: h}, origin, env})
	}
	for i := first; i < len(d.targets); i++ {
		t := &d.targets[i]
		parts := []string{strings.ToLower(t.Site()), t.value(fHost).Text(), t.value(fQueue).Text(), t.value(fShare).Text(), t.hardware.kindKey}
		if alike[t.hardware.kindKey] > 1 {
			parts = append(parts, t.environment.id)
		}
		t.key = hashKey(parts...)
	}
	if s := d.targets[first].share; s.at(fHost).Kind() == query.Undefined {
		d.report(origin, -1, "no-host", "no host was found for %s", d.describe(origin))
	}
}

// identify makes the keys distinct. Two CEs of one host may name the same queue,
// and then their DNs tell them apart.
func (d *deriver) identify() []Target {
	uses := make(map[uint64]int, len(d.targets))
	for _, t := range d.targets {
		uses[t.key]++
	}
	targets := make([]Target, len(d.targets))
	taken := map[uint64]bool{}
	for i, t := range d.targets {
		if uses[t.key] > 1 {
			for t.key = hashKey(t.ID(), strings.ToLower(t.origin.id)); taken[t.key]; {
				t.key = hashKey(t.ID(), t.origin.key, cmp.Or(t.environment, t.origin).key)
			}
			taken[t.key] = true
		}
		targets[i] = t.Target
	}
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Compare(a.key, b.key) })
	return targets
}

// hostOf returns the bare lower-case host of a URL, which may lack its scheme.
func hostOf(address string) string {
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	scheme, rest, _ := strings.Cut(address, "//")
	if end := strings.IndexAny(rest, "/?# "); end >= 0 {
		rest = rest[:end] // so that a path which is no URL's cannot spoil it
	}
	u, err := url.Parse(scheme + "//" + rest)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}

// ceTypes are the kinds of compute element, by words in their published names.
var ceTypes = []struct{ word, name string }{
	{"nordugrid", "arc"}, {"arex", "arc"}, {"arc-ce", "arc"}, {"ce.arc", "arc"}, {"cream", "cream"},
	{"htcondor", "htcondor-ce"}, {"condor-ce", "htcondor-ce"}, {"unicore", "unicore"},
	{"globus", "globus"}, {"lcg-ce", "globus"}, {"/jobmanager-", "globus"},
}

// ceType names the middleware from its implementation's name, or else from other hints.
func ceType(implementation string, hints ...string) query.Value {
	for _, hint := range append([]string{implementation}, hints...) {
		hint = strings.ToLower(hint)
		for _, t := range ceTypes {
			if strings.Contains(hint, t.word) {
				return query.StringValue(t.name)
			}
		}
	}
	return textOrUnknown(strings.ToLower(implementation))
}
