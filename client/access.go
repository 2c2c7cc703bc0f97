package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/gluedex/gluedex/client/wire"
)

// WhoAmI says whom the cluster takes this client for, and what it may do.
func (c *Client) WhoAmI(ctx context.Context) (*wire.Identity, error) {
	return fetch[wire.Identity](ctx, c, c.read(http.MethodGet, "/v1/whoami", nil, nil))
}

// CreateToken makes a token.
func (c *Client) CreateToken(ctx context.Context, r wire.TokenRequest) (*wire.TokenReply, error) {
	return writeAccess[wire.TokenReply](ctx, c, http.MethodPost, "/v1/tokens", r)
}

// Tokens lists the tokens by name.
func (c *Client) Tokens(ctx context.Context) (*wire.Tokens, error) {
	return fetch[wire.Tokens](ctx, c, c.read(http.MethodGet, "/v1/tokens", nil, nil))
}

// RevokeToken returns once no node takes the token with this ID.
func (c *Client) RevokeToken(ctx context.Context, id string) (*wire.Changed, error) {
	return fetch[wire.Changed](ctx, c, write(http.MethodDelete, "/v1/tokens/"+url.PathEscape(id), nil, nil))
}

// AddGrant gives a role to the holders of a certificate or of OIDC tokens.
func (c *Client) AddGrant(ctx context.Context, r wire.GrantRequest) (*wire.GrantReply, error) {
	return writeAccess[wire.GrantReply](ctx, c, http.MethodPost, "/v1/grants", r)
}

// Grants lists the grants.
func (c *Client) Grants(ctx context.Context) (*wire.Grants, error) {
	return fetch[wire.Grants](ctx, c, c.read(http.MethodGet, "/v1/grants", nil, nil))
}

// RevokeGrant returns once no node goes by the grant with this ID.
func (c *Client) RevokeGrant(ctx context.Context, id string) (*wire.Changed, error) {
	return fetch[wire.Changed](ctx, c, write(http.MethodDelete, "/v1/grants/"+url.PathEscape(id), nil, nil))
}

// Bind sets what a source, or each source of a list, may publish from its next push on.
func (c *Client) Bind(ctx context.Context, source string, r wire.BindingRequest) (*wire.Changed, error) {
	return writeAccess[wire.Changed](ctx, c, http.MethodPut, "/v1/bindings/"+url.PathEscape(source), r)
}

// Bindings lists the bindings by source, the implied ones too.
func (c *Client) Bindings(ctx context.Context) (*wire.Bindings, error) {
	return fetch[wire.Bindings](ctx, c, c.read(http.MethodGet, "/v1/bindings", nil, nil))
}

// Unbind removes a binding.
func (c *Client) Unbind(ctx context.Context, source string) (*wire.Changed, error) {
	return fetch[wire.Changed](ctx, c, write(http.MethodDelete, "/v1/bindings/"+url.PathEscape(source), nil, nil))
}

func writeAccess[T any](ctx context.Context, c *Client, method, path string, request any) (*T, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return fetch[T](ctx, c, write(method, path, nil, body))
}
