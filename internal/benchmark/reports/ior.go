package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/internal/benchmark"
)

var (
	iorStart   = lines(`^ *IOR-\d`)
	iorFailed  = lines(`(?i)incorrect data on (?:write|read)|FAILED comparison|data check error|^ *(?:ior )?ERROR: .*\.c:\d+`)
	iorVersion = lines(`IOR-(\d[\w.+]*)`)
	iorBegan   = lines(`^ *(?:Run began|Began) *: *(.+)`)
	iorTasks   = lines(`^ *(?:tasks *:|clients *=) *(\d+)`)
	iorPerNode = lines(`^ *clients per node *: *(\d+)|\((\d+) per node\)`)
	iorNodes   = lines(`^ *nodes *: *(\d+)`)
	iorMax     = lines(`^ *Max (Write|Read): *NUM MiB/sec(?: \(NUM MB/sec\))?`)
	// The summary's columns are Max, Min, Mean and StdDev, and more that vary. Later releases print no other maximum.
	iorSummary = lines(`^ *(write|read) NUM `)
)

// readIOR takes the best of the runs on each number of nodes, as a log's runs try several interfaces and layouts.
func readIOR(text string, into *Report) error {
	if err := iorFailed.failure(text); err != nil {
		return err
	}
	var best []benchmark.Result
	for section := range iorStart.sections(text) {
		run := benchmark.Run{Tool: "IOR " + iorVersion.text(section), RanAt: iorBegan.time(section), Cores: iorTasks.count(section), Nodes: iorNodes.count(section)}
		if perNode := iorPerNode.count(section); run.Nodes == 0 && perNode > 0 {
			run.Nodes = (run.Cores + perNode - 1) / perNode
		}
		rows := iorMax.FindAllStringSubmatch(section, -1)
		if _, summary, ok := strings.Cut(section, "Max(MiB)"); ok && rows == nil {
			rows = iorSummary.FindAllStringSubmatch(summary, -1)
		}
		for _, m := range rows {
			r := benchmark.Result{Name: "disk_" + strings.ToLower(m[1]), Value: number(m[2]) * mbPerMiB, Run: run}
			if len(m) > 3 {
				r.Value = cmp.Or(number(m[3]), r.Value)
			}
			i := slices.IndexFunc(best, func(b benchmark.Result) bool { return b.Name == r.Name && b.Nodes == r.Nodes })
			if i >= 0 {
				into.warn("best-of-several", "IOR ran several times, and the best rate in each direction is taken")
				best[i] = slices.MaxFunc([]benchmark.Result{best[i], r}, func(a, b benchmark.Result) int { return cmp.Compare(a.Value, b.Value) })
			} else if best = append(best, r); len(best) > maxResults {
				return errTooMany
			}
		}
	}
	for _, r := range best {
		into.add(r.Run, r.Name, r.Value, "MB/s")
	}
	return nil
}
