package server

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/gluedex/gluedex/internal/auth"
	"github.com/gluedex/gluedex/internal/node"
)

// newAuthenticator returns nil if no credentials are configured.
func newAuthenticator(config Config, n *node.Node) (*auth.Authenticator, error) {
	c := config.Auth
	if !c.Enabled() {
		if c.PrivateReads || c.Audit.Path != "" || len(c.OIDC.Audiences) > 0 {
			return nil, errors.New("--private-reads, --audit-log and --oidc-audience need authentication: give --admin-token-hash, --client-ca or --oidc-issuer")
		}
		return nil, nil
	}
	c.Audit.Path = cmp.Or(c.Audit.Path, filepath.Join(config.Dir, "audit.log"))
	return auth.New(c, auth.NewFreshness(func(ctx context.Context) error {
		_, err := n.Read(ctx, node.Freshness{Strong: true})
		return err
	}), config.Logger)
}
