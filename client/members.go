package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/gluedex/gluedex/client/wire"
)

const membersPath = "/v1/cluster/members"

// Members lists the cluster's members by name.
func (c *Client) Members(ctx context.Context) (*wire.Members, error) {
	return fetch[wire.Members](ctx, c, c.read(http.MethodGet, membersPath, nil, nil))
}

// SetMember adds a member, or changes its address or whether it votes. It does
// not wait for the node to start or to catch up.
func (c *Client) SetMember(ctx context.Context, name string, r wire.MemberRequest) (*wire.Members, error) {
	return writeJSON[wire.Members](ctx, c, http.MethodPut, membersPath+"/"+url.PathEscape(name), r)
}

// RemoveMember removes a member, which stops if it is running.
func (c *Client) RemoveMember(ctx context.Context, name string) (*wire.Members, error) {
	return fetch[wire.Members](ctx, c, write(http.MethodDelete, membersPath+"/"+url.PathEscape(name), nil, nil))
}
