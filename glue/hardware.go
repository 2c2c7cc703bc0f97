package glue

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gluedex/gluedex/query"
)

// newHardware reads the plain fields of a subcluster or an execution environment.
func (d *deriver) newHardware(n *node, schema func(*Field) []source) *hardware {
	h := &hardware{entries: layers{d.layer(n)}}
	d.fill(h.values[:], fEnvironment, schema, n)
	*h.at(fEnvironment) = query.StringValue(n.id)
	d.checkHardware(h, schema, n)

	readLabelled(n, fGPUs, h.at(fGPUs))

	key := []string{h.at(fPlatform).Text(), strings.ToLower(h.at(fCPUModel).Text())}
	for _, f := range []slot{fNodeCores, fNodeMemory, fGPUs} {
		key = append(key, strconv.FormatInt(h.at(f).Int(), 10))
	}
	h.kindKey = strings.Join(key, "\x00")
	return h
}

// readLabelled reads a count such as "gpus=4", which importers write where GLUE 2.0 has no attribute.
func readLabelled(n *node, f slot, into *query.Value) {
	for _, info := range n.Values("GLUE2EntityOtherInfo") {
		if label, count, _ := strings.Cut(info, "="); strings.EqualFold(label, fieldTable[f].Name) {
			*into, _ = readCount(count, 1)
		}
	}
}

// installed is the software and the scores that GLUE 2 attaches to an
// environment, or to a manager and so to all of its environments.
type installed struct {
	software   []string // sorted
	benchmarks scores
	// The entries that they came from.
	applications, scores []Entry
}

func (d *deriver) glue2Hardware(env *node) *hardware {
	manager := cmp.Or(env.parent, d.managerOf(env.service))
	if d.installed[manager] == nil {
		d.installed[manager] = d.installedOn(manager)
	}
	own, common := d.installedOn(env), d.installed[manager]

	h := d.newHardware(env, inGLUE2)
	h.benchmarks = own.benchmarks.list(common.benchmarks.list(nil))
	d.spend(8 * len(h.benchmarks))
	applications := common.applications
	*h.at(fSoftware) = listOf(common.software)
	if own.software != nil {
		d.spend(8 * len(common.software))
		applications = slices.Concat(own.applications, common.applications)
		*h.at(fSoftware) = sortedSet(slices.Concat(own.software, common.software))
	}
	h.entries = append(h.entries, own.scores, common.scores, applications)
	return h
}

func (d *deriver) installedOn(n *node) *installed {
	applications, benchmarks := d.members(n, kindApplication), d.members(n, kindBenchmark)
	on := &installed{applications: d.layer(applications...), scores: d.layer(benchmarks...)}
	for _, app := range applications {
		if name := d.text("GLUE2ApplicationEnvironmentAppName", app); name != "" {
			if version, _ := app.first("GLUE2ApplicationEnvironmentAppVersion"); isKnownText(version) {
				name += "-" + version
			}
			on.software = append(on.software, name)
		}
	}
	slices.Sort(on.software)
	on.software = slices.Compact(on.software)
	for _, b := range benchmarks {
		text, place := b.first("GLUE2BenchmarkValue")
		if why := on.benchmarks.add(d.text("GLUE2BenchmarkType", b), text); why != nil {
			d.reportFault(b, place, why, "GLUE2BenchmarkValue", text)
		}
	}
	d.checkGLUE2Scores(benchmarks)
	return on
}
