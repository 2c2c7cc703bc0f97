package auth

// Config says which credentials a server takes.
type Config struct{}

// Enabled reports whether any kind of credentials is configured.
func (Config) Enabled() bool { return false }

// WantsCertificates reports whether TLS should ask clients for a certificate.
func (Config) WantsCertificates() bool { return false }

// Authenticator turns credentials into a [Caller].
type Authenticator struct{}
