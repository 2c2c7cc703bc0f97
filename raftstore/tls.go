package raftstore

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
)

// tlsMagic is how a TLS handshake starts.
const tlsMagic = "\x16\x03"

// mutual returns the settings of one connection, for either end. Members go by
// their names rather than their hosts, so the check of the chain is made here,
// and that of the names once the greeting has said whom to expect.
func (n *network) mutual() (*tls.Config, error) {
	current := n.tls()
	if current == nil || len(current.Certificates) == 0 || current.RootCAs == nil {
		return nil, errors.New("TLS between nodes needs a certificate, its key and the cluster's CA: give --tls-cert, --tls-key and --tls-ca")
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           current.Certificates,
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, //nolint:gosec // VerifyConnection takes its place
		VerifyConnection: func(state tls.ConnectionState) error {
			// A node's certificate is a server's at both ends, which keeps out one made for a client.
			options := x509.VerifyOptions{Roots: current.RootCAs, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
			for _, cert := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(cert)
			}
			if _, err := state.PeerCertificates[0].Verify(options); err != nil {
				return rebuffed("the certificate of %q is not that of a node under --tls-ca: %v", state.PeerCertificates[0].Subject, err)
			}
			return nil
		},
	}, nil
}

// A secureConn closes without TLS's farewell, which could wait for a hung peer.
// Every message has a length, so a cut is noticed without it.
type secureConn struct{ *tls.Conn }

func (c secureConn) Close() error { return c.NetConn().Close() }

// secureCall starts TLS, if this node uses it, on a connection that it made.
func (n *network) secureCall(conn net.Conn, peer, address string) (net.Conn, error) {
	if n.tls == nil {
		return conn, nil
	}
	config, err := n.mutual()
	if err != nil {
		return nil, err
	}
	secure := secureConn{tls.Client(conn, config)}
	if err = secure.Handshake(); err == nil {
		err = n.checkNames(secure, peer, address)
	}
	if err != nil {
		if !errors.Is(err, net.ErrClosed) {
			n.alerts.warn("cannot set up TLS with peer "+peer+", which needs a node's certificate from the same CA", "address", address, "error", err)
		}
		return nil, fmt.Errorf("TLS with %s: %w", address, err)
	}
	return secure, nil
}

// secureAnswer starts TLS, if this node uses it, on a connection that it accepted.
func (n *network) secureAnswer(conn net.Conn) (net.Conn, error) {
	if n.tls == nil {
		return conn, nil
	}
	config, err := n.mutual()
	if err != nil {
		return nil, rebuffed("%v", err)
	}
	secure := secureConn{tls.Server(conn, config)}
	err = secure.Handshake()
	_, explained := errors.AsType[*rebuff](err)
	switch header, plain := errors.AsType[tls.RecordHeaderError](err); {
	case err == nil:
		return secure, nil
	case explained, errors.Is(err, io.EOF), errors.Is(err, net.ErrClosed):
		return nil, err
	case plain && strings.HasPrefix(string(header.RecordHeader[:]), wireMagic):
		refusal := rebuffed("this Raft port takes only TLS, and the caller uses none: give every node --tls-cert, --tls-key and --tls-ca")
		return nil, errors.Join(refusal, writeGreeting(conn, welcome{Protocol: wireProtocol, Refusal: refusal.Error()}))
	}
	return nil, rebuffed("the TLS handshake failed: %v", err)
}

// checkCaller refuses a caller whose certificate is not that of the member it claims to be.
func (n *network) checkCaller(conn net.Conn, member string) error {
	if secure, ok := conn.(secureConn); ok {
		return n.checkNames(secure, member, n.address(member))
	}
	return nil
}

func (n *network) checkNames(conn secureConn, member, address string) error {
	cert := conn.ConnectionState().PeerCertificates[0]
	holds := func(want string) bool {
		same := func(name string) bool { return strings.EqualFold(name, want) }
		return want != "" && (same(cert.Subject.CommonName) || slices.ContainsFunc(cert.DNSNames, same))
	}
	covers := func(address string) bool {
		host, _, err := net.SplitHostPort(address)
		return err == nil && (holds(host) || cert.VerifyHostname(host) == nil)
	}
	if s, _ := n.seat(member); holds(member) || covers(address) || covers(s.Address) {
		return nil
	}
	return rebuffed("the certificate of %q names neither the member %s nor the host of its address %s", cert.Subject, member, address)
}
