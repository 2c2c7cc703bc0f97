package client

import (
	"context"
	"net/http"
	"net/url"
)

// LDIF returns the entries that the directory lists for a source, under the DNs that it published.
func (c *Client) LDIF(ctx context.Context, source string) ([]byte, error) {
	r := c.read(http.MethodGet, "/v1/entries", url.Values{"source": {source}}, nil)
	r.header = http.Header{"Accept": {"text/x-ldif"}}
	return c.send(ctx, r)
}
