package api

import (
	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/node"
	"github.com/gluedex/gluedex/internal/refusal"
)

var clusterRoutes = []route{
	{"GET", "/v1/cluster", reads, nil, (*server).cluster},
}

// cluster answers even on a node that has nothing yet, since that is when an admin asks.
func (s *server) cluster(c *call) error {
	view := s.Node.View()
	if c.freshness() != (node.Freshness{}) || c.err != nil {
		var err error
		if view, err = s.view(c); err != nil {
			return err
		}
	}
	status := s.Node.Status()
	cluster := wire.Cluster{
		Node: status.Node, Leader: status.Leader, Revision: view.Revision, Members: []wire.Member{},
		Ready: s.Node.IsReady(), Sources: len(view.Sources()), Targets: view.Index.Len(),
	}
	for _, m := range status.Members {
		cluster.Members = append(cluster.Members, wire.Member{Name: m.Name, Voter: m.Voter, Address: m.Address})
	}
	for _, source := range view.Sources() {
		if source.Stale {
			cluster.StaleSources++
		}
	}
	return c.reply(cluster)
}

func (s *server) alive(c *call) error { return c.reply(map[string]string{"status": "alive"}) }

func (s *server) ready(c *call) error {
	if !s.Node.IsReady() {
		return refusal.Unavailable.Errorf("this node has not caught up with a leader since it started")
	}
	return c.reply(map[string]string{"status": "ready"})
}
