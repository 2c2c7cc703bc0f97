package express

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gluedex/gluedex/internal/socket"
)

// maxRequestBytes is the most that a request may have, with its body. A longer one is for net/http.
const maxRequestBytes = 8 << 10

const bodyPatience = 100 * time.Millisecond

// The states of a connection.
const (
	idle int32 = iota
	answering
	stopped
)

// conn is a connection while all its requests have been express.
type conn struct {
	*Listener
	socket net.Conn
	state  atomic.Int32
	tls    *tls.ConnectionState
	in     *bufio.Reader
}

// serve answers requests. It returns the connection if the next one is for net/http, and nil if it has ended.
func (c *conn) serve() net.Conn {
	defer func() {
		if cause := recover(); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // it is the very value
			c.server.ErrorLog.Printf("panic serving %v: %v\n%s", c.socket.RemoteAddr(), cause, debug.Stack())
		}
	}()
	_ = c.socket.SetDeadline(time.Now().Add(c.server.ReadHeaderTimeout))
	if secure, ok := c.socket.(*tls.Conn); ok {
		if secure.Handshake() != nil {
			return secure // net/http gets the same error, and tells whom it can
		}
		c.tls = new(secure.ConnectionState())
	}
	ctx := c.server.ConnContext(context.WithValue(context.Background(), http.ServerContextKey, c.server), c.socket)
	r := newRequest((&http.Request{RemoteAddr: c.socket.RemoteAddr().String(), TLS: c.tls}).WithContext(ctx))
	c.in = bufio.NewReaderSize(c.socket, maxRequestBytes)
	var w *reply
	for {
		size, err := c.await(r)
		switch {
		case errors.Is(err, errNotExpress):
			return c.handOver()
		case err != nil, !c.state.CompareAndSwap(idle, answering):
			return nil
		case w == nil:
			w = newReply(c.socket)
		}
		_ = c.socket.SetWriteDeadline(time.Now().Add(c.server.IdleTimeout))
		c.server.Handler.ServeHTTP(w, &r.Request)
		if !w.finish() || !c.state.CompareAndSwap(answering, idle) {
			return nil
		}
		_, _ = c.in.Discard(size) // they are in the buffer
		c.allow(c.server.IdleTimeout)
	}
}

// allow sets the deadline for reads. A socket that refuses a deadline will refuse reads and writes too.
func (c *conn) allow(d time.Duration) { _ = c.socket.SetReadDeadline(time.Now().Add(d)) }

// await waits until the next request is whole in the buffer, and returns its size.
func (c *conn) await(r *request) (size int, err error) {
	if _, err := c.in.Peek(1); err != nil {
		return 0, err
	}
	text, _ := c.in.Peek(c.in.Buffered())
	if size, err = r.parse(text, c.paths); !errors.Is(err, errUnfinished) {
		return size, err
	}
	// Some clients send the body apart. One that takes long over it has the handler's own rules.
	c.allow(bodyPatience)
	if text, err = c.in.Peek(size); err != nil {
		return 0, errNotExpress
	}
	return r.parse(text, c.paths)
}

// handOver returns the connection as it was before the next request was read.
func (c *conn) handOver() net.Conn {
	_ = c.socket.SetDeadline(time.Time{}) // net/http sets its own
	unread, _ := c.in.Peek(c.in.Buffered())
	rest := &rewound{c.socket, bytes.Clone(unread)}
	if c.tls != nil {
		return rewoundTLS{rest, c.tls}
	}
	return rest
}

// rewound is a connection that gives some bytes again.
type rewound struct {
	net.Conn
	unread []byte
}

func (r *rewound) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		return r.Conn.Read(into)
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// NetConn returns what it wraps, as a connection of TLS does.
func (r *rewound) NetConn() net.Conn { return r.Conn }

func (r *rewound) CloseWrite() error { return socket.CloseWrite(r.Conn) }

type rewoundTLS struct {
	*rewound
	state *tls.ConnectionState
}

// ConnectionState is where net/http finds the client's certificate.
func (r rewoundTLS) ConnectionState() tls.ConnectionState { return *r.state }
