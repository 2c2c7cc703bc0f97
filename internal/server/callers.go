package server

import (
	"errors"

	"github.com/gluedex/gluedex/internal/auth"
	"github.com/gluedex/gluedex/internal/node"
)

// newAuthenticator returns nil if no credentials are configured.
func newAuthenticator(config Config, _ *node.Node) (*auth.Authenticator, error) {
	if config.Auth.Enabled() {
		return auth.New(config.Auth)
	}
	if config.Auth.PrivateReads {
		return nil, errors.New("--private-reads needs authentication: give --admin-token-hash")
	}
	return nil, nil
}
