package raftstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	testHeartbeat = 300 * time.Millisecond

	// giveUp only ends a test that has already failed.
	giveUp = 60 * time.Second
)

// A journal is the toy state machine: the list of commands that it has applied.
type journal struct {
	mu       sync.Mutex
	lines    []string
	restores int
}

// line stands in for a long command.
func line(command []byte) string {
	if len(command) > 100 {
		return fmt.Sprintf("%d bytes, %x", len(command), sha256.Sum256(command))
	}
	return string(command)
}

func (j *journal) Apply(command []byte) ([]byte, error) {
	if string(command) == "gibberish" {
		return nil, errors.New("no such command")
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line(command))
	return []byte("applied " + line(command)), nil
}

func (j *journal) Snapshot() (io.WriterTo, error) {
	data, err := json.Marshal(j.read())
	return bytes.NewReader(data), err
}

func (j *journal) Restore(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.restores++
	return json.Unmarshal(data, &j.lines)
}

func (j *journal) read() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.lines)
}

func (j *journal) restored() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.restores > 0
}

type testNode struct {
	*Store
	*journal
}

// A handler is a Handler that knows its node.
type handler func(ctx context.Context, n *testNode, request []byte) ([]byte, error)

func propose(ctx context.Context, n *testNode, request []byte) ([]byte, error) {
	result, err := n.Propose(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("propose: %w", err)
	}
	return result, nil
}

func openNode(t testing.TB, config Config, handle handler) (*testNode, error) {
	n, opened := &testNode{journal: &journal{}}, make(chan struct{})
	config.Machine = n.journal
	config.Handler = func(ctx context.Context, request []byte) ([]byte, error) {
		<-opened
		return handle(ctx, n, request)
	}
	var err error
	if n.Store, err = Open(config); err != nil {
		return nil, err
	}
	close(opened)
	t.Cleanup(n.crash)
	return n, nil
}

// openAlone starts a one-node cluster and waits until it is ready.
func openAlone(t testing.TB, config Config) *testNode {
	t.Helper()
	n, err := openNode(t, config, propose)
	must(t, err)
	receive(t, n.Ready())
	return n
}

// crash stops a node without a word to its peers, and without a snapshot.
func (n *testNode) crash() {
	n.closeOnce.Do(func() { n.closeErr = n.stop() })
}

func (n *testNode) write(t testing.TB, commands ...string) {
	t.Helper()
	for _, command := range commands {
		_, err := n.Call(deadline(t), []byte(command))
		must(t, err)
	}
}

// expect checks a strong read. Call may repeat a command, so repeats are dropped.
func (n *testNode) expect(t testing.TB, want ...string) {
	t.Helper()
	must(t, n.Sync(deadline(t)))
	if got := slices.Compact(n.read()); !slices.Equal(got, want) {
		t.Fatalf("%s has applied %q, want %q", n.node, got, want)
	}
}

// A port stays bound for the whole test, so that no other process can take it
// while its node is down. It then hangs up on whoever calls.
type port struct {
	net.Listener
	mu    sync.Mutex
	lease *lease
}

type lease struct {
	net.Listener
	conns chan net.Conn
	ctx   context.Context
	end   context.CancelFunc
}

func newPort(t testing.TB) *port {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &port{Listener: listener}
	p.listen().Close()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p.mu.Lock()
			l := p.lease
			p.mu.Unlock()
			select {
			case l.conns <- conn:
			case <-l.ctx.Done():
				conn.Close()
			}
		}
	}()
	return p
}

func (p *port) listen() net.Listener {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, end := context.WithCancel(context.Background())
	p.lease = &lease{p.Listener, make(chan net.Conn), ctx, end}
	return p.lease
}

func (l *lease) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *lease) Close() error {
	l.end()
	return nil
}

var names = []string{"n1", "n2", "n3"}

// A cluster is three nodes on loopback, none of them started yet.
type cluster struct {
	t      testing.TB
	base   Config
	handle handler
	dirs   map[string]string
	ports  map[string]*port
	nodes  map[string]*testNode

	// adjust, if it is set, has the last word on a node's configuration.
	adjust func(*Config)
}

func newCluster(t testing.TB) *cluster {
	c := &cluster{t: t, handle: propose, dirs: map[string]string{}, ports: map[string]*port{}, nodes: map[string]*testNode{}}
	for _, name := range names {
		c.dirs[name], c.ports[name] = t.TempDir(), newPort(t)
	}
	return c
}

// address gives a node that is not a founder its port and its folder, at the first call.
func (c *cluster) address(name string) string {
	if c.ports[name] == nil {
		c.dirs[name], c.ports[name] = c.t.TempDir(), newPort(c.t)
	}
	return c.ports[name].Addr().String()
}

// launch starts a node and does not wait for it.
func (c *cluster) launch(name string) *testNode {
	c.t.Helper()
	config := c.base
	c.address(name)
	config.Dir, config.Node, config.Listener = c.dirs[name], name, c.ports[name].listen()
	config.HeartbeatTimeout = cmp.Or(config.HeartbeatTimeout, testHeartbeat)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.NewTextHandler(c.t.Output(), nil))).With("node", name)
	config.Peers, config.Join = map[string]string{name: c.address(name)}, !slices.Contains(names, name)
	for _, peer := range names {
		config.Peers[peer] = c.address(peer)
	}
	if c.adjust != nil {
		c.adjust(&config)
	}
	n, err := openNode(c.t, config, c.handle)
	must(c.t, err)
	c.nodes[name] = n
	return n
}

func (c *cluster) start(names ...string) *cluster {
	c.t.Helper()
	for _, name := range names {
		c.launch(name)
	}
	for _, name := range names {
		receive(c.t, c.nodes[name].Ready())
	}
	return c
}

// roles waits for a leader, and returns it and the other running nodes.
func (c *cluster) roles() (leader *testNode, followers []*testNode) {
	c.t.Helper()
	eventually(c.t, "a leader", func() bool {
		leader, followers = nil, nil
		for _, name := range slices.Sorted(maps.Keys(c.nodes)) {
			if n := c.nodes[name]; leader == nil && !n.Status().LeaderSince.IsZero() {
				leader = n
			} else if n.ctx.Err() == nil {
				followers = append(followers, n)
			}
		}
		return leader != nil
	})
	return leader, followers
}

func deadline(t testing.TB) context.Context { return within(t, giveUp) }

func within(t testing.TB, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func receive[T any](t testing.TB, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(giveUp):
		t.Fatal("nothing came")
	}
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > giveUp {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func numbered(prefix string, n int) []string {
	commands := make([]string, n)
	for i := range commands {
		commands[i] = fmt.Sprint(prefix, i)
	}
	return commands
}
