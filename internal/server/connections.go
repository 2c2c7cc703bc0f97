package server

import (
	"context"
	"net"
	"net/http"

	"github.com/gluedex/gluedex/internal/limits"
)

// limitConnections bounds the connections of the HTTP port, before it serves and below any TLS.
func limitConnections(config Config, s *http.Server, l net.Listener) net.Listener {
	earlier := s.ConnContext
	s.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		if earlier != nil {
			ctx = earlier(ctx, c)
		}
		return limits.WithPeer(ctx, c)
	}
	return limits.NewListener(l, config.Limits)
}
