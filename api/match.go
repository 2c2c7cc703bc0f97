package api

import (
	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/broker"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/internal/strictjson"
)

// matchParams are the keys of a match that may also stand in the query string, where they win.
var matchParams = []string{"requirements", "rank", "vo", "fqans", "limit", "fields", "distinct", "explain"}

func (s *server) match(c *call) error {
	text, _, err := c.readAll(maxRequestBytes)
	if err != nil {
		return err
	}
	var m wire.Match
	if err := strictjson.Unmarshal(text, &m); err != nil {
		return refusal.Malformed.Wrap(err)
	}
	c.overlay(&m)
	request := broker.Request{
		Requirements: m.Requirements, Rank: m.Rank, VO: m.VO, FQANs: m.FQANs,
		Distinct: m.Distinct, Limit: defaultLimit, Explain: m.Explain,
	}
	if m.Limit != nil {
		request.Limit = *m.Limit
	}
	if request.Limit = c.count("limit", request.Limit); request.Limit < 0 {
		c.refuse("limit must be a whole number from 0 up, not %d", request.Limit)
	}
	return s.answer(c, broker.Match, m.Fields, request)
}

// overlay lays the query string over a match's body.
func (c *call) overlay(m *wire.Match) {
	for name := range c.params {
		switch name {
		case "requirements":
			m.Requirements = c.text(name)
		case "rank":
			m.Rank = c.text(name)
		case "vo":
			m.VO = c.text(name)
		case "fqans":
			m.FQANs = c.list(name)
		case "fields":
			m.Fields = c.list(name)
		case "distinct":
			m.Distinct = c.text(name)
		case "explain":
			m.Explain = c.flag(name)
		}
	}
}
