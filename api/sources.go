package api

import (
	"time"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/node"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/internal/suggest"
)

func (s *server) putSource(c *call) error {
	name, dryRun := c.pathValue("name"), c.flag("dry_run")
	if c.err != nil {
		return c.err
	}
	body, err := c.body(maxSourceBytes)
	if err != nil {
		return err
	}
	in, err := node.ReadSource(name, body)
	if err != nil {
		return err
	}
	source := wire.Source{
		Name: name, Revision: s.Node.View().Revision, Format: in.Document.Format, Sites: in.Sites,
		Entries: len(in.Document.Entries), Targets: len(in.Targets), PushedAt: in.Time,
	}
	if dryRun {
		r := report(source, in.Problems)
		r.DryRun = true
		return c.reply(r)
	}
	if source.Revision, err = s.Node.Push(c.r.Context(), body.writeID(), in); err != nil {
		return err
	}
	// Only the catalog knows the problems that it has with other sources, unless it was replaced already.
	view := s.Node.View()
	if stored := view.Source(name); stored != nil && stored.Revision == source.Revision {
		return c.reply(report(describe(stored), view.Problems(stored)))
	}
	return c.reply(report(source, in.Problems))
}

func (s *server) getSource(c *call) error {
	name := c.pathValue("name")
	view, err := s.view(c)
	if err != nil {
		return err
	}
	source := view.Source(name)
	if source == nil {
		var names []string
		for _, other := range view.Sources() {
			names = append(names, other.Name)
		}
		return refusal.NotFound.Errorf("there is no source named %.200s%s", name, suggest.DidYouMean(name, names))
	}
	return c.reply(report(describe(source), view.Problems(source)))
}

func (s *server) listSources(c *call) error {
	view, err := s.view(c)
	if err != nil {
		return err
	}
	list := wire.Sources{Revision: view.Revision, Sources: []wire.Source{}}
	for _, source := range view.Sources() {
		list.Sources = append(list.Sources, summary(describe(source), view.Problems(source)))
	}
	return c.reply(list)
}

func (s *server) deleteSource(c *call) error {
	name := c.pathValue("name")
	return c.write(func(id string) (uint64, error) { return s.Node.Delete(c.r.Context(), id, name) })
}

// write answers a write that needs no body, and has only its revision to tell.
func (c *call) write(do func(id string) (revision uint64, err error)) error {
	if c.err != nil {
		return c.err
	}
	_, id, err := c.readAll(maxRequestBytes)
	if err != nil {
		return err
	}
	revision, err := do(id)
	if err != nil {
		return err
	}
	return c.reply(wire.Changed{Revision: revision})
}

func describe(s *catalog.Source) wire.Source {
	return wire.Source{
		Name: s.Name, Revision: s.Revision, Format: s.Format, Sites: s.Sites, Entries: len(s.Entries), Targets: s.Targets,
		PushedAt: s.Pushed, AgeS: int64(max(0, time.Since(s.Pushed)) / time.Second), Stale: s.Stale,
	}
}

func summary(s wire.Source, problems []glue.Problem) wire.Source {
	s.ProblemCount, s.PushedAt = len(problems), s.PushedAt.UTC().Truncate(time.Second)
	if s.Sites == nil {
		s.Sites = []string{}
	}
	return s
}

func report(s wire.Source, problems []glue.Problem) wire.Report {
	r := wire.Report{Source: summary(s, problems), Problems: make([]wire.Problem, len(problems))}
	for i, p := range problems {
		r.Problems[i] = wire.Problem{Severity: p.Severity(), Code: p.Code, Message: p.Message, Line: p.Line, DN: string(p.DN), Fix: p.Fix()}
	}
	return r
}
