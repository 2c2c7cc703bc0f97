package client

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/gluedex/gluedex/client/wire"
)

// Push replaces a source with a resource description, which may be in gzip.
// Nothing is sent unless all of it could be read.
func (c *Client) Push(ctx context.Context, source string, description io.Reader) (*wire.Report, error) {
	return c.push(ctx, source, description, nil)
}

// Check returns the report that [Client.Push] would, and stores nothing.
func (c *Client) Check(ctx context.Context, source string, description io.Reader) (*wire.Report, error) {
	return c.push(ctx, source, description, url.Values{"dry_run": {"true"}})
}

func (c *Client) push(ctx context.Context, source string, description io.Reader, params url.Values) (*wire.Report, error) {
	body, err := compressed(description)
	if err != nil {
		return nil, err
	}
	return fetch[wire.Report](ctx, c, write(http.MethodPut, sourcePath(source), params, body))
}

// compressed holds a body as gzip, which makes even a top BDII small enough to keep for another try.
func compressed(r io.Reader) ([]byte, error) {
	in := bufio.NewReader(r)
	magic, err := in.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return io.ReadAll(in)
	}
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed) // the level is valid
	if _, err := in.WriteTo(w); err != nil {
		return nil, err
	}
	err = w.Close()
	return out.Bytes(), err
}

// Delete removes a source.
func (c *Client) Delete(ctx context.Context, source string) (*wire.Changed, error) {
	return fetch[wire.Changed](ctx, c, write(http.MethodDelete, sourcePath(source), nil, nil))
}

// Sources lists the sources.
func (c *Client) Sources(ctx context.Context) (*wire.Sources, error) {
	return fetch[wire.Sources](ctx, c, c.read(http.MethodGet, "/v1/sources", nil, nil))
}

// Source returns the report of a source's last push.
func (c *Client) Source(ctx context.Context, source string) (*wire.Report, error) {
	return fetch[wire.Report](ctx, c, c.read(http.MethodGet, sourcePath(source), nil, nil))
}

// Cluster returns the cluster as the first node that answers sees it.
func (c *Client) Cluster(ctx context.Context) (*wire.Cluster, error) {
	return fetch[wire.Cluster](ctx, c, c.read(http.MethodGet, "/v1/cluster", nil, nil))
}

func sourcePath(source string) string { return "/v1/sources/" + url.PathEscape(source) }
