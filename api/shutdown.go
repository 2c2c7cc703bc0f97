package api

import (
	"context"
	"net/http"
	"sync"
)

// shutdowns tells streams that their HTTP server is stopping, which would otherwise wait for them.
type shutdowns struct {
	mu      sync.Mutex
	running map[*http.Server]context.Context
}

// endWith returns a request's context that also ends when its server shuts down.
func (s *shutdowns) endWith(request context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(request)
	httpServer, ok := ctx.Value(http.ServerContextKey).(*http.Server)
	if !ok {
		return ctx, cancel
	}
	stop := context.AfterFunc(s.of(httpServer), cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// of registers once with each server, since nothing can be unregistered.
func (s *shutdowns) of(httpServer *http.Server) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[httpServer] == nil {
		if s.running == nil {
			s.running = map[*http.Server]context.Context{}
		}
		running, stop := context.WithCancel(context.Background())
		httpServer.RegisterOnShutdown(stop)
		s.running[httpServer] = running
	}
	return s.running[httpServer]
}
