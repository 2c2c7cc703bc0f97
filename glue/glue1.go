package glue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/query"
)

// deriveGLUE1 pairs each CE's views, and what they leave of the CE, with its cluster's subclusters.
func (d *deriver) deriveGLUE1() {
	d.linkGLUE1()
	for _, ce := range d.byKind[kindCE] {
		if d.exhausted() {
			return
		}
		d.deriveCE(ce)
	}
}

func (d *deriver) linkGLUE1() {
	for _, cluster := range d.byKind[kindCluster] {
		for _, k := range d.keys(cluster, kindCE, "GlueForeignKey") {
			if ce := d.find(cluster, kindCE, k.id); ce != nil && ce.parent == nil {
				ce.parent = cluster
			}
		}
	}
	for _, ce := range d.byKind[kindCE] {
		// The CE's own key counts first, unless it names a cluster that is not there.
		if own := d.container(ce, kindCluster, "GlueForeignKey"); own != nil && (own.index >= 0 || ce.parent == nil) {
			ce.parent = own
		}
	}
	for _, sub := range d.byKind[kindSubCluster] {
		d.container(sub, kindCluster, "GlueChunkKey").add(sub)
	}
	for _, view := range d.byKind[kindView] {
		for _, ce := range d.owners(view, kindCE, "GlueChunkKey") {
			ce.add(view)
		}
	}
	for _, group := range d.byKind[kindBindGroup] {
		d.find(group, kindCE, group.id).add(group)
	}
}

func (d *deriver) deriveCE(ce *node) {
	bare := d.glue1Share(ce, nil, nil)
	if inGLUE2 := d.glue2Queues[bare.queueKey()]; inGLUE2 != nil {
		d.compareSchemas(ce, bare, inGLUE2)
		return
	}
	subClusters := d.members(ce.parent, kindSubCluster)
	emit := func(s *share) { d.emit(ce, subClusters, func(*node) *share { return s }, d.glue1Hardware) }

	rules := parseRules(d.texts("GlueCEAccessControlBaseRule", ce))
	covered, served := map[meaning]bool{}, false
	for _, view := range d.members(ce, kindView) {
		own, ok := d.viewRules(view, rules)
		if !ok || d.exhausted() {
			continue
		}
		for _, r := range own {
			covered[r.meaning] = true
		}
		served = true
		emit(d.glue1Share(ce, view, own))
	}
	left := slices.DeleteFunc(slices.Clone(rules), func(r rule) bool { return !r.deny && covered[r.meaning] })
	if !served && !left.allowsAny() {
		d.report(ce, -1, "no-vo", "no GlueCEAccessControlBaseRule admits a VO to the CE %s", quote(ce.id))
	}
	if !served || left.allowsAny() {
		bare.setAccess(left)
		emit(bare)
	}
}

// viewRules returns a view's rules, less those for VOs that its CE leaves out
// and with the CE's denials. A view that is left with no VO is no target.
func (d *deriver) viewRules(view *node, ce access) (rules access, ok bool) {
	published := parseRules(d.texts("GlueCEAccessControlBaseRule", view))
	d.spend((1 + len(published)) * len(ce))
	if !view.has("GlueCEAccessControlBaseRule") || d.exhausted() {
		return ce, true
	}
	for _, r := range published {
		switch {
		case r.deny, r.kind == ruleOther, len(ce) == 0, ce.names(r.vo()):
			rules = append(rules, r)
		case r.forMany():
			rules = append(rules, narrowed(r, ce)...)
		default:
			d.report(view, -1, "view-beyond-ce", "the view's GlueCEAccessControlBaseRule %s is not used, because its CE does not admit that VO", quote(r.published))
		}
	}
	for _, r := range ce {
		if r.deny && !slices.Contains(published, r) {
			rules = append(rules, r)
		}
	}
	return rules, rules.allowsAny()
}

// narrowed returns what a rule for many VOs says of those that a CE admits.
func narrowed(r rule, ce access) access {
	var texts []string
	for _, c := range ce {
		switch {
		case c.deny, c.kind == ruleOther, !wildcardMatch(r.vo(), c.vo()):
		case r.kind == ruleAll, r.subject == "/*":
			texts = append(texts, c.published)
		default:
			texts = append(texts, "VOMS:/"+c.vo()+strings.TrimPrefix(r.subject, "/"+r.vo()))
		}
	}
	return parseRules(texts)
}

// glue1Share reads a CE, or a view over it.
func (d *deriver) glue1Share(ce, view *node, rules access) *share {
	cluster := ce.parent
	siteName, pool := ce.site, ""
	if cluster != nil {
		pool = cluster.id
		if keys := d.keys(cluster, kindSite, "GlueForeignKey"); keys != nil {
			siteName = keys[0].id
		}
	}
	site := d.find(ce, kindSite, siteName)
	if site != nil {
		siteName = site.id
	}

	s := &share{entries: layers{d.layer(view), d.layer(ce), d.layer(cluster), d.layer(site)}}
	d.fill(s.values[:], fSource, inGLUE1, view, ce)
	d.checkShare(s, inGLUE1, view, ce)
	if view != nil {
		*s.at(fShare) = query.StringValue(view.id)
	}
	contacts := d.texts("GlueCEInfoContactString", ce)
	if view != nil {
		if own := d.texts("GlueCEInfoContactString", view); own != nil {
			contacts = own
		}
	}
	if contacts == nil {
		contacts = []string{ce.id}
	}
	for _, contact := range contacts {
		s.endpoints = append(s.endpoints, Endpoint{URL: contact})
	}
	_, path, _ := strings.Cut(ce.id, "/")
	*s.at(fCEType) = ceType(d.text("GlueCEImplementationName", ce), "/"+path)
	*s.at(fCloseStorage) = sortedSet(d.texts("GlueCESEBindGroupSEUniqueID", d.members(ce, kindBindGroup)...))
	s.setAccess(rules)
	d.place(s, "glue1", siteName, cmp.Or(hostOf(d.text("GlueCEInfoHostName", view, ce)), hostOf(ce.id)), pool)
	return s
}

func (d *deriver) glue1Hardware(sub *node) *hardware {
	h := d.newHardware(sub, inGLUE1)
	*h.at(fSoftware) = sortedSet(d.texts("GlueHostApplicationSoftwareRunTimeEnvironment", sub))

	// GLUE 1 has no attribute for HS06, so it rides along: "Cores=8,Benchmark=14.2-HEP-SPEC06".
	var found scores
	description, place := sub.first("GlueHostProcessorOtherDescription")
	for part := range strings.SplitSeq(description, ",") {
		label, score, _ := strings.Cut(part, "=")
		if score = strings.TrimSpace(score); !strings.EqualFold(strings.TrimSpace(label), "Benchmark") {
			continue
		}
		why := faultNotNumber
		if dash := strings.Index(score[min(1, len(score)):], "-") + 1; dash > 0 {
			why = found.add(score[dash+1:], strings.TrimSpace(score[:dash]))
		}
		if why != nil {
			d.report(sub, place, why.code, "the benchmark in GlueHostProcessorOtherDescription %s %s, so it counts as unknown", quote(description), why.reason)
		}
	}
	if si00, place := sub.first("GlueHostBenchmarkSI00"); place >= 0 {
		if why := found.add("si00", si00); why != nil {
			d.reportFault(sub, place, why, "GlueHostBenchmarkSI00", si00)
		}
	}
	h.benchmarks = found.list(nil)
	d.checkGLUE1Scores(sub, h)
	return h
}
