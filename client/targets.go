package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gluedex/gluedex/client/wire"
)

// Query selects and orders targets, whether or not they take jobs now. Every field may be left out.
type Query struct {
	// Where and Rank are ClassAd expressions.
	Where, Rank string
	VO          string
	// Limit is 100 if it is nil.
	Limit  *int
	Fields []string
	// Distinct is "queue" or "site", for only the best target of each.
	Distinct string
}

// Targets lists targets.
func (c *Client) Targets(ctx context.Context, q Query) (*wire.Targets, error) {
	return fetch[wire.Targets](ctx, c, c.read(http.MethodGet, "/v1/targets", url.Values{
		"where": {q.Where}, "rank": {q.Rank}, "vo": {q.VO}, "distinct": {q.Distinct},
		"limit": optional(q.Limit), "fields": {strings.Join(q.Fields, ",")},
	}, nil))
}

// Match returns the targets that would take a job now, best first.
func (c *Client) Match(ctx context.Context, m wire.Match) (*wire.Targets, error) {
	body, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	return fetch[wire.Targets](ctx, c, c.read(http.MethodPost, "/v1/match", nil, body))
}

// Search finds targets by words.
type Search struct {
	Words string
	// Limit is 100 if it is nil.
	Limit  *int
	Fields []string
}

// Search returns the targets that have the words, with facets.
func (c *Client) Search(ctx context.Context, s Search) (*wire.Targets, error) {
	return fetch[wire.Targets](ctx, c, c.read(http.MethodGet, "/v1/search", url.Values{
		"q": {s.Words}, "limit": optional(s.Limit), "fields": {strings.Join(s.Fields, ",")},
	}, nil))
}

func optional(n *int) []string {
	if n == nil {
		return []string{""}
	}
	return []string{strconv.Itoa(*n)}
}
