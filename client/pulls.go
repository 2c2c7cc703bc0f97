package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/gluedex/gluedex/client/wire"
)

// AddPull has the cluster poll a URL under a name. It does not wait for the first poll.
func (c *Client) AddPull(ctx context.Context, name string, pull wire.PullRequest) (*wire.Pulls, error) {
	body, err := json.Marshal(pull)
	if err != nil {
		return nil, err
	}
	return fetch[wire.Pulls](ctx, c, write(http.MethodPut, pullPath(name), nil, body))
}

// AddPullList uploads a top-urls.conf or GOCDB's XML, and has the cluster poll what it names.
func (c *Client) AddPullList(ctx context.Context, name string, list io.Reader) (*wire.Pulls, error) {
	body, err := compressed(list)
	if err != nil {
		return nil, err
	}
	return fetch[wire.Pulls](ctx, c, write(http.MethodPut, pullPath(name), nil, body))
}

// RemovePull removes a pulled source or a list, and what was pulled through it.
func (c *Client) RemovePull(ctx context.Context, name string) (*wire.Changed, error) {
	return fetch[wire.Changed](ctx, c, write(http.MethodDelete, pullPath(name), nil, nil))
}

// Pulls returns every list and pulled source.
func (c *Client) Pulls(ctx context.Context) (*wire.Pulls, error) {
	return fetch[wire.Pulls](ctx, c, c.read(http.MethodGet, "/v1/pulls", nil, nil))
}

// Pull returns one pulled source, or one list with its sources.
func (c *Client) Pull(ctx context.Context, name string) (*wire.Pulls, error) {
	return fetch[wire.Pulls](ctx, c, c.read(http.MethodGet, pullPath(name), nil, nil))
}

func pullPath(name string) string { return "/v1/pulls/" + url.PathEscape(name) }
