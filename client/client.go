// Package client is the Go client of gluedex's HTTP API.
//
// A [Client] knows several nodes of one cluster, and moves to the next when one
// is down. A write that it sends again counts once, and its reads show its own
// writes, whichever node answers them.
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gluedex/gluedex/client/wire"
)

// While a reply is slow in coming and there is another node to try, the node is
// asked every probePause whether it is alive, and has probeTime to say so.
const (
	probePause = time.Second
	probeTime  = 2 * time.Second
)

// Client talks to one cluster. Set its fields before its first use; it is then
// safe for concurrent use. A refusal by the server is a [*wire.Error].
type Client struct {
	// HTTP sends the requests. If it is nil, [http.DefaultClient] does.
	HTTP *http.Client
	// Strong makes reads linearizable, at the price of needing a quorum.
	Strong bool

	servers  []string
	current  atomic.Int32  // the place of the server that last answered
	revision atomic.Uint64 // of this client's latest write
}

// New returns a client for the nodes at these URLs. A URL without a scheme is http.
func New(servers ...string) (*Client, error) {
	if len(servers) == 0 {
		return nil, errors.New("no server is given")
	}
	c := &Client{}
	for _, server := range servers {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "http://" + server
		}
		u, err := url.Parse(server)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" {
			return nil, fmt.Errorf("%q is not a server's URL, such as http://127.0.0.1:2180", server)
		}
		c.servers = append(c.servers, strings.TrimRight(server, "/"))
	}
	return c, nil
}

type request struct {
	method, path string
	params       url.Values
	header       http.Header
	body         []byte
}

// fetch sends a request and decodes its reply.
func fetch[T any](ctx context.Context, c *Client, r request) (*T, error) {
	reply, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	var into T
	if err := json.Unmarshal(reply, &into); err != nil {
		return nil, fmt.Errorf("the reply to %s is not what gluedex sends: %w", r.path, err)
	}
	return &into, nil
}

// read makes a request as fresh as the client demands.
func (c *Client) read(method, path string, params url.Values, body []byte) request {
	if params == nil {
		params = url.Values{}
	}
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	if revision := c.revision.Load(); c.Strong {
		params.Set("consistency", "strong")
	} else if revision > 0 {
		params.Set("min_revision", strconv.FormatUint(revision, 10))
	}
	return request{method: method, path: path, params: params, body: body}
}

// write gives a request the key that makes it safe to send again.
func write(method, path string, params url.Values, body []byte) request {
	return request{method, path, params, http.Header{"Idempotency-Key": {rand.Text()}}, body}
}

// send tries each server once, starting with the one that last answered.
func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	first := int(c.current.Load())
	var failures []error
	for attempt := range c.servers {
		i, exchange := (first+attempt)%len(c.servers), c.exchangeIfAlive
		if attempt == len(c.servers)-1 {
			exchange = c.exchange
		}
		reply, err := exchange(ctx, c.servers[i], r)
		if refused, ok := errors.AsType[*wire.Error](err); err == nil || ok && refused.Status != http.StatusServiceUnavailable {
			c.current.Store(int32(i))
			c.noteRevision(r, reply)
			return reply, err
		}
		if failures = append(failures, fmt.Errorf("%s: %w", c.servers[i], err)); ctx.Err() != nil {
			break
		}
	}
	return nil, errors.Join(failures...)
}

// exchangeIfAlive tells a node that hangs from a request that takes long.
func (c *Client) exchangeIfAlive(ctx context.Context, server string, r request) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := time.AfterFunc(probePause, func() {
		for c.isAlive(ctx, server) {
			time.Sleep(probePause)
		}
		cancel(errors.New("the node has stopped answering"))
	})
	defer watch.Stop()
	return c.exchange(ctx, server, r)
}

func (c *Client) isAlive(ctx context.Context, server string) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	_, err := c.exchange(ctx, server, request{method: http.MethodGet, path: "/healthz"})
	return err == nil
}

func (c *Client) exchange(ctx context.Context, server string, r request) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, server+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.params.Encode()
	maps.Copy(req.Header, r.header)
	httpClient := c.HTTP
	if httpClient == nil {
		httpClient = http.DefaultClient
	}
	resp, err := httpClient.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // without the URL, which may be pages long
	} else if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode < http.StatusMultipleChoices {
		return reply, err
	}
	var refused wire.Error
	if json.Unmarshal(reply, &refused) != nil || refused.Detail == "" {
		return nil, fmt.Errorf("the reply %q did not come from gluedex", resp.Status)
	}
	refused.Status = resp.StatusCode
	return nil, &refused
}

func (c *Client) noteRevision(r request, reply []byte) {
	var changed wire.Changed
	if r.header.Get("Idempotency-Key") == "" || json.Unmarshal(reply, &changed) != nil {
		return
	}
	for old := c.revision.Load(); old < changed.Revision && !c.revision.CompareAndSwap(old, changed.Revision); {
		old = c.revision.Load()
	}
}
