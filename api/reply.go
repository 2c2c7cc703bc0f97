package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/refusal"
)

var statusOf = map[refusal.Reason]int{
	refusal.Malformed:    http.StatusBadRequest,
	refusal.Unidentified: http.StatusUnauthorized,
	refusal.Forbidden:    http.StatusForbidden,
	refusal.NotFound:     http.StatusNotFound,
	refusal.Conflict:     http.StatusConflict,
	refusal.TooLarge:     http.StatusRequestEntityTooLarge,
	refusal.Unusable:     http.StatusUnprocessableEntity,
	refusal.TooMany:      http.StatusTooManyRequests,
	refusal.Unavailable:  http.StatusServiceUnavailable,
}

// Header values that every reply shares, so that none allocates them.
var (
	jsonType    = []string{"application/json"}
	problemType = []string{"application/problem+json"}
	noSniff     = []string{"nosniff"}
)

func (s *server) fail(c *call, err error) {
	status, refused := statusOf[refusal.ReasonOf(err)]
	if !refused {
		if c.r.Context().Err() == nil {
			s.Logger.Error("a request failed", "method", c.r.Method, "path", c.r.URL.Path, "error", err)
		}
		status = http.StatusInternalServerError
	}
	switch header := c.w.Header(); status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="gluedex"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", cmp.Or(header.Get("Retry-After"), "1"))
	}
	problem := wire.Error{Status: status, Detail: err.Error()}
	if e, ok := errors.AsType[*refusal.Error](err); ok {
		problem.EarliestStart, problem.EarliestDeadline = e.EarliestStart, e.EarliestDeadline
	}
	c.sendProblem(problem)
}

func (c *call) problem(status int, detail string) {
	c.sendProblem(wire.Error{Status: status, Detail: detail})
}

func (c *call) sendProblem(problem wire.Error) {
	problem.Type, problem.Title = "about:blank", http.StatusText(problem.Status)
	// It cannot fail to encode, and there is nobody to tell if it fails to arrive.
	_ = c.send(problem.Status, problemType, problem)
}

// reply sends a value as JSON with the status 200.
func (c *call) reply(v any) error { return c.send(http.StatusOK, jsonType, v) }

func (c *call) send(status int, contentType []string, v any) error {
	out := c.stream(status, contentType)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false) // expressions are full of < and &&, and nosniff keeps the reply from being a page
	if err := encoder.Encode(v); err != nil {
		return err
	}
	out.close()
	return nil
}
