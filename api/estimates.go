package api

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/benchmark"
	"github.com/gluedex/gluedex/internal/benchmark/reports"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/refusal"
)

func (s *server) putEstimates(c *call) error {
	dryRun := c.flag("dry_run")
	if c.err != nil {
		return c.err
	}
	text, id, err := c.readAll(reports.MaxBytes)
	if err != nil {
		return err
	}
	table, problems, err := reports.ReadTable(text)
	if err != nil {
		return refusal.Unusable.Wrap(err)
	}
	reply := describeEstimates(s.Node.View(), table)
	reply.Problems, reply.DryRun = benchmarkProblems(problems), dryRun
	if !dryRun {
		if reply.Revision, err = s.Node.SetEstimates(c.r.Context(), id, table.Rows); err != nil {
			return err
		}
	}
	return c.reply(reply)
}

func (s *server) getEstimates(c *call) error {
	view, err := s.view(c)
	if err != nil {
		return err
	}
	return c.reply(describeEstimates(view, cmp.Or(view.Estimates(), &benchmark.Table{})))
}

func (s *server) deleteEstimates(c *call) error {
	return c.write(func(id string) (uint64, error) { return s.Node.SetEstimates(c.r.Context(), id, nil) })
}

// describeEstimates shows what a table makes of each CPU model in the grid.
func describeEstimates(view *catalog.View, table *benchmark.Table) wire.Estimates {
	reply := wire.Estimates{Revision: view.Revision, Rows: len(table.Rows), Models: []wire.ModelEstimate{}, Problems: []wire.Problem{}}
	compare := func(a, b *catalog.Nodes) int { return cmp.Or(strings.Compare(a.CPUModel, b.CPUModel), a.Cores-b.Cores) }
	nodes := slices.DeleteFunc(view.SelectNodes(catalog.HardwareSelector{}), func(n *catalog.Nodes) bool { return n.CPUModel == "" })
	slices.SortFunc(nodes, compare)
	for _, n := range slices.CompactFunc(nodes, func(a, b *catalog.Nodes) bool { return compare(a, b) == 0 }) {
		scores := map[string]float64{}
		for _, e := range table.Estimates(n.CPUModel, n.Cores) {
			scores[e.Name] = e.Value
		}
		reply.Models = append(reply.Models, wire.ModelEstimate{CPUModel: n.CPUModel, NodeCores: n.Cores, Scores: scores})
	}
	return reply
}
