package server

import (
	"github.com/gluedex/gluedex/internal/auth"
	"github.com/gluedex/gluedex/internal/node"
)

// newAuthenticator returns nil if no credentials are configured.
func newAuthenticator(Config, *node.Node) (*auth.Authenticator, error) { return nil, nil }
