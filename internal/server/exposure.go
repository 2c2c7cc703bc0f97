package server

import (
	"errors"
	"fmt"
	"net"
	"strings"
)

var (
	errOpenProfiles = errors.New("profiles ask for no credentials")
	errOpenLDAP     = errors.New("--ldap answers anyone, which --private-reads forbids; if a firewall guards that port, add --insecure")
)

// lacks says what the server needs before a port may be beyond loopback, or is nil.
// LDAP needs nothing of its own: it is anonymous, plain and read-only, as a BDII's is.
func (c Config) lacks(forRaft bool) error {
	var missing []string
	if !c.TLS.servesHTTPS() {
		missing = append(missing, "TLS (--tls-cert)")
	}
	if forRaft && c.TLS.CA == "" {
		missing = append(missing, "mutual TLS (--tls-ca)")
	}
	if !c.Auth.Enabled() {
		missing = append(missing, "authentication (--admin-token-hash)")
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("there is no %s, which gluedex init sets up", strings.Join(missing, " and no "))
}

// logExposure says at the start who can do what they perhaps should not.
func (c Config) logExposure(p ports) {
	switch {
	case !c.Auth.Enabled() && c.Insecure:
		c.Logger.Warn("there is no authentication: anyone who can reach a port can read and write")
	case !c.Auth.Enabled():
		c.Logger.Info("there is no authentication: every port is on loopback, and any user of this machine can read and write")
	default:
		if !c.TLS.servesHTTPS() && isExposed(p.http) {
			c.Logger.Warn("there is no TLS: tokens cross the network in clear")
		}
		if p.raft != nil && c.TLS.CA == "" {
			c.Logger.Warn("the Raft port has no mutual TLS: anyone who can reach it can write without credentials")
		}
		if p.ldap != nil && c.Auth.PrivateReads {
			c.Logger.Warn("reads are private, but anyone who can reach the LDAP port can read")
		}
	}
}

func isExposed(l net.Listener) bool {
	address, ok := l.Addr().(*net.TCPAddr)
	return !ok || !address.IP.IsLoopback()
}
