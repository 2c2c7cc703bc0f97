package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/gluedex/gluedex/client/wire"
)

// Checksum is [Client.Cluster] with the checksum of the node's stored state.
// The first release refuses it, with the status 400.
func (c *Client) Checksum(ctx context.Context) (*wire.Cluster, error) {
	return fetch[wire.Cluster](ctx, c, c.read(http.MethodGet, "/v1/cluster", url.Values{"checksum": {"true"}}, nil))
}
