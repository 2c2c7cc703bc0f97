package raftstore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
)

// forward sends a request to the leader and waits for its answer.
func (s *Store) forward(ctx context.Context, leader string, request message) (answer, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go s.cancelWhenReplaced(ctx, cancel, leader)

	conn := s.idle.take(leader)
	if conn == nil {
		var err error
		if conn, err = s.network.dial(ctx, leader, laneCall); err != nil {
			return answer{}, err
		}
	}
	var reply message
	err := exchange(ctx, conn, func() (err error) {
		if err = writeMessage(conn, request); err == nil {
			reply, err = readMessage(conn)
		}
		return err
	})
	if err != nil {
		if ctx.Err() == nil {
			s.idle.drop(leader) // what broke this connection broke its siblings
		}
		return answer{}, err
	}
	s.idle.put(leader, conn)
	switch reply.kind {
	case replyDone:
		return answer{body: reply.body, index: reply.index}, nil
	case replyFailed:
		return answer{err: errors.New(string(reply.body)), index: reply.index}, nil
	case replyRetry:
		return answer{}, errors.New(string(reply.body))
	}
	return answer{}, fmt.Errorf("unknown kind of reply %d", reply.kind)
}

// cancelWhenReplaced gives up on a hung leader. A timeout could not tell one
// from a slow Handler, but an election can.
func (s *Store) cancelWhenReplaced(ctx context.Context, cancel context.CancelCauseFunc, leader string) {
	for {
		changed := s.leaderChanged.next()
		if now := s.leader(); now != "" && now != leader {
			cancel(errNotLeader)
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// serveCalls answers one peer's requests, one at a time. It keeps reading while
// the Handler runs, because hanging up is how a caller cancels.
func (s *Store) serveCalls(conn net.Conn) {
	ctx, cancel := context.WithCancel(s.ctx)
	var answering sync.WaitGroup
	defer answering.Wait()
	defer cancel()
	for {
		request, err := readMessage(conn)
		if err != nil {
			return
		}
		answering.Wait()
		answering.Go(func() {
			if writeMessage(conn, s.reply(ctx, request)) != nil {
				conn.Close()
			}
		})
	}
}

func (s *Store) reply(ctx context.Context, request message) message {
	if request.kind != askCall && request.kind != askSync && request.kind != askChange {
		return message{kind: replyFailed, body: fmt.Appendf(nil, "leader %s does not know requests of kind %d: upgrade it", s.node, request.kind)}
	}
	a, err := s.answer(ctx, request)
	switch {
	case err != nil:
		return message{kind: replyRetry, body: []byte(err.Error())}
	case a.err != nil:
		return message{kind: replyFailed, index: a.index, body: []byte(a.err.Error())}
	}
	return message{kind: replyDone, index: a.index, body: a.body}
}

const maxIdleConns = 32

// A connPool keeps idle connections for forwarding, by peer name.
type connPool struct {
	mu    sync.Mutex
	conns map[string][]net.Conn
}

func (p *connPool) take(peer string) net.Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	conns := p.conns[peer]
	if len(conns) == 0 {
		return nil
	}
	p.conns[peer] = conns[:len(conns)-1]
	return conns[len(conns)-1]
}

func (p *connPool) put(peer string, conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.conns[peer]) == maxIdleConns {
		conn.Close()
		return
	}
	if p.conns == nil {
		p.conns = map[string][]net.Conn{}
	}
	p.conns[peer] = append(p.conns[peer], conn)
}

func (p *connPool) drop(peer string) {
	for conn := p.take(peer); conn != nil; conn = p.take(peer) {
		conn.Close()
	}
}
