package auth

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/gluedex/gluedex/internal/refusal"
)

// Config says which credentials a server takes.
type Config struct {
	// AdminTokenHash is the hash of the first admin's token, in hexadecimal.
	AdminTokenHash string
	// PrivateReads makes reading need credentials too.
	PrivateReads bool
}

// Enabled reports whether any kind of credentials is configured.
func (c Config) Enabled() bool { return c.AdminTokenHash != "" }

// WantsCertificates reports whether TLS should ask clients for a certificate.
func (Config) WantsCertificates() bool { return false }

// Authenticator turns credentials into a [Caller].
type Authenticator struct {
	config Config
	admin  Hash
}

// New returns an authenticator for a configuration that is enabled.
func New(config Config) (*Authenticator, error) {
	admin, err := ParseHash(config.AdminTokenHash)
	if err != nil {
		return nil, fmt.Errorf("--admin-token-hash: %w", err)
	}
	return &Authenticator{config, admin}, nil
}

// PrivateReads reports whether reading needs credentials.
func (a *Authenticator) PrivateReads() bool { return a.config.PrivateReads }

// Identify says who sent a request.
func (a *Authenticator) Identify(r *http.Request) (Caller, error) {
	header := r.Header["Authorization"]
	if header == nil {
		return Caller{}, nil
	}
	if scheme, secret, _ := strings.Cut(header[0], " "); !strings.EqualFold(scheme, "Bearer") || HashOf(secret) != a.admin {
		return Caller{}, refusal.Unidentified.Errorf("the token is not known")
	}
	return Caller{Name: "token:first-admin"}, nil
}
