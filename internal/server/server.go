// Package server runs a node behind its ports.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/gluedex/gluedex/api"
	"github.com/gluedex/gluedex/api/ldap"
	"github.com/gluedex/gluedex/internal/auth"
	"github.com/gluedex/gluedex/internal/directory"
	"github.com/gluedex/gluedex/internal/limits"
	"github.com/gluedex/gluedex/internal/node"
)

const (
	// drainTime is how long requests have to finish when the server stops.
	drainTime = 10 * time.Second
	// maxHeaderBytes leaves room for the longest expression, URL-encoded.
	maxHeaderBytes = 1 << 20
)

// Config describes a server. It needs a folder, an HTTP address and a logger.
type Config struct {
	node.Config
	HTTPAddress string
	// LDAPAddress is empty for no LDAP port.
	LDAPAddress string
	// RaftAddress is where to listen for peers, unless Raft is a listener already.
	// If it is empty too, it is the node's own address in Peers.
	RaftAddress string
	// ProfileAddress is empty for no port with Go's profiles.
	ProfileAddress string
	Auth           auth.Config
	Limits         limits.Config
	// Insecure allows addresses beyond loopback.
	Insecure bool
}

// Server is a running node and its ports.
type Server struct {
	node     *node.Node
	ports    ports
	http     *http.Server
	ldap     *ldap.Server
	profiles *http.Server
	failed   chan error
}

// Start opens the ports and the data folder, and serves in the background.
func Start(config Config) (*Server, error) {
	ports, err := listen(config)
	if err != nil {
		return nil, err
	}
	config.Raft = ports.raft
	n, err := node.Open(config.Config)
	if err != nil {
		ports.close()
		return nil, err
	}
	callers, err := newAuthenticator(config, n)
	if err != nil {
		ports.close()
		return nil, errors.Join(err, n.Close())
	}
	log := config.Logger
	s := &Server{node: n, ports: ports, failed: make(chan error, 2)}
	s.http = &http.Server{
		Handler: api.New(api.Config{
			Node: n, Logger: log, LocalOnly: !config.Insecure && callers == nil,
			Auth: callers, Limits: config.Limits, Metrics: newMetrics(config, n, func() map[string]time.Time { return nil }),
		}),
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: maxHeaderBytes,
	}
	limited := limitConnections(config, s.http, ports.http)
	go func() { s.failed <- s.http.Serve(limited) }()
	log.Info("serving HTTP", "node", n.Status().Node, "url", s.URL(), "data", config.Dir)
	if ports.ldap != nil {
		s.ldap = ldap.NewServer(func() *directory.Directory { return n.View().Directory }, log)
		go func() { s.failed <- s.ldap.Serve(ports.ldap) }()
		log.Info("serving LDAP", "url", "ldap://"+ports.ldap.Addr().String())
	}
	if ports.profiles != nil {
		s.profiles = serveProfiles(ports.profiles)
	}
	if config.Insecure {
		log.Warn("there is no authentication and no TLS: anyone who can reach a port can read and write")
	} else {
		log.Info("there is no authentication: every port is on loopback, and any user of this machine can read and write")
	}
	return s, nil
}

// URL returns the base of the HTTP API.
func (s *Server) URL() string { return "http://" + s.ports.http.Addr().String() }

// Wait serves until ctx ends or the server fails, and then closes it.
func (s *Server) Wait(ctx context.Context) error {
	var err error
	select {
	case <-ctx.Done():
	case err = <-s.failed:
	case err = <-s.node.Failed():
	}
	return errors.Join(err, s.Close())
}

// Close lets requests finish, and stops the node.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	var err error
	if s.http.Shutdown(ctx) != nil {
		err = s.http.Close()
	}
	if s.ldap != nil {
		err = errors.Join(err, s.ldap.Close())
	}
	if s.profiles != nil {
		err = errors.Join(err, s.profiles.Close())
	}
	return errors.Join(err, s.node.Close())
}
