package api

import (
	"strings"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/node"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/internal/strictjson"
)

var memberRoutes = []route{
	{"GET", "/v1/cluster/members", reads, nil, (*server).listMembers},
	{"PUT", "/v1/cluster/members/{name}", adminWrites, nil, (*server).putMember},
	{"DELETE", "/v1/cluster/members/{name}", adminWrites, nil, (*server).deleteMember},
}

// listMembers answers even on a node that has nothing yet, unless it is asked to be fresh.
func (s *server) listMembers(c *call) error {
	if c.freshness() != (node.Freshness{}) || c.err != nil {
		if _, err := s.view(c); err != nil {
			return err
		}
	}
	return c.reply(s.membersBut(""))
}

func (s *server) putMember(c *call) error {
	name := c.pathValue("name")
	text, _, err := c.readAll(maxRequestBytes)
	if err != nil {
		return err
	}
	var r wire.MemberRequest
	if err := strictjson.Unmarshal(text, &r); err != nil {
		return refusal.Malformed.Wrap(err)
	}
	if c.err != nil {
		return c.err
	}
	if err := s.Node.SetMember(c.r.Context(), name, strings.TrimSpace(r.Address), r.Voter); err != nil {
		return err
	}
	return c.reply(s.membersBut(""))
}

func (s *server) deleteMember(c *call) error {
	name := c.pathValue("name")
	if c.err != nil {
		return c.err
	}
	if err := s.Node.RemoveMember(c.r.Context(), name); err != nil {
		return err
	}
	return c.reply(s.membersBut(name)) // a node that removes itself stops before its own list changes
}

func (s *server) membersBut(removed string) wire.Members {
	status, view := s.Node.Status(), s.Node.View()
	reply := wire.Members{Leader: status.Leader, Members: []wire.MemberState{}}
	for _, m := range status.Members {
		if m.Name != removed {
			member := wire.Member{Name: m.Name, Voter: m.Voter, Address: m.Address, CommandVersion: view.Announced(m.Name)}
			reply.Members = append(reply.Members, wire.MemberState{Member: member, Joining: m.Joining})
		}
	}
	return reply
}
