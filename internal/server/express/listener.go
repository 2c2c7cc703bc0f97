// Package express answers the busiest requests of an HTTP server without the
// server's own loop, which costs as much as a match: for each request it starts
// a goroutine to watch the socket, and that wakes a second thread.
//
// It takes only the plainest form of HTTP/1.1, on the paths that it is given, and
// calls the server's handler. At the first request of any other kind, the connection
// goes to net/http for good, with that request unread. So every doubtful or
// mistaken request is judged by net/http. The one difference for a handler is that
// a request's context does not end when the client leaves.
package express

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
)

// Listener is for the server to serve. It accepts the connections that have something for net/http.
type Listener struct {
	inner  net.Listener
	server *http.Server
	paths  []string

	accepted chan accepted
	closed   chan struct{}

	mu      sync.Mutex
	conns   map[*conn]bool // nil once it is closed
	closing []*conn        // those that it had then
	serving sync.WaitGroup
}

type accepted struct {
	conn net.Conn
	err  error
}

// Listen starts to answer on l, with the server's handler, connection context,
// error log, and timeouts for headers and idleness, all of which must be set.
func Listen(l net.Listener, server *http.Server, paths ...string) *Listener {
	express := &Listener{
		inner: l, server: server, paths: paths,
		accepted: make(chan accepted), closed: make(chan struct{}), conns: map[*conn]bool{},
	}
	go express.acceptAll()
	return express
}

func (l *Listener) acceptAll() {
	for {
		socket, err := l.inner.Accept()
		if err == nil {
			l.start(socket)
		} else if !l.pass(accepted{err: err}) { // the server decides whether to go on, and when
			return
		}
	}
}

func (l *Listener) start(socket net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns == nil {
		socket.Close()
		return
	}
	c := &conn{Listener: l, socket: socket}
	l.conns[c] = true
	l.serving.Go(func() {
		if rest := c.serve(); rest == nil || !l.pass(accepted{conn: rest}) {
			socket.Close()
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.conns, c)
	})
}

func (l *Listener) pass(a accepted) bool {
	select {
	case l.accepted <- a:
		return true
	case <-l.closed:
		return false
	}
}

// Accept waits for a connection that is for net/http.
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case a := <-l.accepted:
		return a.conn, a.err
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Addr returns the address of the port.
func (l *Listener) Addr() net.Addr { return l.inner.Addr() }

// Close closes the port and the idle connections. The others end after their replies.
func (l *Listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns == nil {
		return nil
	}
	l.closing, l.conns = slices.Collect(maps.Keys(l.conns)), nil
	close(l.closed)
	for _, c := range l.closing {
		if c.state.Swap(stopped) == idle {
			go c.socket.Close() // TLS may wait to say goodbye
		}
	}
	return l.inner.Close()
}

// Drain closes the listener and waits for its requests. When ctx ends, it cuts them off.
func (l *Listener) Drain(ctx context.Context) error {
	err := l.Close()
	stop := context.AfterFunc(ctx, func() {
		for _, c := range l.closing {
			go c.socket.Close()
		}
	})
	if l.serving.Wait(); !stop() {
		return ctx.Err()
	}
	return err
}
