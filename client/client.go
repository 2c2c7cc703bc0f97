// Package client is the Go client of gluedex's HTTP API.
//
// A [Client] knows several nodes of one cluster, and moves to the next when one
// is down. A write that it sends again counts once, and its reads show its own
// writes, whichever node answers them. [Client.Watch] keeps a copy of the targets
// current. The package imports only the standard library.
package client

import (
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

// Client talks to one cluster. Set its fields before its first use; it is then
// safe for concurrent use. A refusal by the server is a [*wire.Error].
type Client struct {
	// HTTP sends the requests. If it is nil, [http.DefaultClient] does.
	HTTP *http.Client
	// Strong makes reads linearizable, at the price of needing a quorum.
	Strong bool
	// Token is sent as a bearer token to the servers given to [New], and never to where they redirect.
	Token string
	// Patience is how long after its start a call may still ask again, while nodes answer
	// that they are busy or have no leader. Zero is 10 seconds. If it is negative, each node is asked once.
	Patience time.Duration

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
	// upload, if set, gives the body in place of body, from its start for each try.
	upload func() (io.Reader, error)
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
	return request{method: method, path: path, params: params, header: http.Header{"Idempotency-Key": {rand.Text()}}, body: body}
}

// send returns a reply whole. If one is cut short, it asks again.
func (c *Client) send(ctx context.Context, r request) (reply []byte, err error) {
	err = c.persist(ctx, r, func(resp *http.Response, _ func()) (err error) {
		reply, err = io.ReadAll(resp.Body)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.noteRevision(r, reply)
	return reply, nil
}

// stream hands a reply to consume as it arrives. It fails over until a node
// starts a successful reply, so consume is called once at most, and its error is the call's.
func (c *Client) stream(ctx context.Context, r request, consume func(*http.Response) error) (err error) {
	if failure := c.persist(ctx, r, func(resp *http.Response, stopProbes func()) error {
		stopProbes()
		err = consume(resp)
		return nil
	}); failure != nil {
		return failure
	}
	return err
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
