package api

import (
	"cmp"
	"net/url"

	"github.com/gluedex/gluedex/internal/auth"
	"github.com/gluedex/gluedex/internal/node"
	"github.com/gluedex/gluedex/internal/refusal"
)

// audit records a write or an admin's read, whether or not it was refused.
func (s *server) audit(c *call, err error) {
	if s.Auth == nil || !c.route.access.isWrite() && c.route.access != adminReads {
		return
	}
	known := url.Values{} // any other parameter may be a credential in the wrong place
	for _, name := range c.route.params {
		if c.params.has(name) {
			known.Set(name, c.text(name))
		}
	}
	record := auth.Record{
		Time: c.started.UTC(), Caller: c.caller.Name, Kind: c.caller.Kind, Credential: c.caller.Credential, Roles: c.caller.Roles(),
		From: c.r.RemoteAddr, ForwardedFor: c.r.Header.Get("X-Forwarded-For"),
		Method: c.r.Method, Path: c.r.URL.Path, Query: known.Encode(), Status: c.status, Outcome: "ok",
	}
	if err != nil {
		record.Outcome, record.Detail = cmp.Or(string(refusal.ReasonOf(err)), "failed"), err.Error()
	}
	if errand := node.ErrandOf(c.r.Context()); errand != nil {
		record.Revision, record.Object = errand.Revision, errand.Object
	}
	s.Auth.Audit.Add(record)
}
