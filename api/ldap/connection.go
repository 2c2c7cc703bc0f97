package ldap

import (
	"bufio"
	"context"
	"errors"
	"net"
	"runtime/debug"
	"sync"
	"time"
)

// maxQueued is how many requests are read ahead of the one that is being answered.
const maxQueued = 4

// connection is one client. Its requests are answered in turn by one goroutine,
// while another reads on, so that an abandon or a lost client stops a search.
type connection struct {
	*Server
	socket net.Conn
	out    output
	paged  pagedSearch

	mu      sync.Mutex
	pending map[int]context.CancelFunc // by message ID
}

// task is a request that waits for its answer.
type task struct {
	message
	ctx context.Context
}

// serve answers a client until it leaves or breaks a rule.
func (s *Server) serve(socket net.Conn) {
	c := &connection{
		Server: s, socket: socket, pending: map[int]context.CancelFunc{},
		out: output{socket: socket, limit: s.limits.write},
	}
	defer context.AfterFunc(s.ctx, func() { socket.Close() })()
	ctx, end := context.WithCancelCause(s.ctx)
	tasks := make(chan task, maxQueued)
	var reading sync.WaitGroup
	reading.Go(func() {
		defer close(tasks)
		end(c.read(ctx, tasks))
	})
	end(c.answerAll(tasks))

	if cause := context.Cause(ctx); errors.Is(cause, errMalformed) && c.out.err == nil {
		s.log.Debug("ending an LDAP connection", "client", socket.RemoteAddr(), "cause", cause)
		disconnect(socket, result{code: protocolError, message: cause.Error()})
	}
	socket.Close()
	reading.Wait()
}

// read queues requests until the client unbinds or the connection fails.
func (c *connection) read(ctx context.Context, tasks chan<- task) error {
	in := bufio.NewReader(c.socket)
	for {
		m, err := readMessage(in)
		if err != nil || m.operation == unbindRequest {
			return err
		}
		if m.operation == abandonRequest {
			c.finish(m.abandons)
			continue
		}
		t := task{message: m}
		c.mu.Lock()
		t.ctx, c.pending[m.id] = context.WithCancel(ctx)
		c.mu.Unlock()
		select {
		case tasks <- t:
		case <-ctx.Done():
			return nil
		}
	}
}

// finish ends the request with this ID, if there is one.
func (c *connection) finish(id int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.pending[id]; cancel != nil {
		cancel()
		delete(c.pending, id)
	}
}

func (c *connection) answerAll(tasks <-chan task) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.log.Error("an LDAP request failed", "panic", cause, "stack", string(debug.Stack()))
			err = errors.New("internal error")
		}
	}()
	for {
		// The idle limit runs only while there is nothing to answer.
		if err := c.socket.SetReadDeadline(time.Now().Add(c.limits.idle)); err != nil {
			return err
		}
		t, ok := <-tasks
		if !ok {
			return nil
		}
		if err := c.socket.SetReadDeadline(time.Time{}); err != nil {
			return err
		}
		c.paged.expire()
		c.out.acquire()
		if err := c.answer(t.ctx, t.message); err != nil {
			return err
		}
		c.finish(t.id) // before the reply is out, after which the client may use the ID again
		if err := c.out.release(); err != nil {
			return err
		}
	}
}

// disconnect tells a client why its connection ends, if it is listening, and ends it.
func disconnect(socket net.Conn, why result) {
	out := output{socket: socket, limit: time.Second}
	why.name = noticeOfDisconnection
	out.result(0, extendedResponse, why)
	out.flush()
	socket.Close()
}
