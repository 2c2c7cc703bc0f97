package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/gluedex/gluedex/client/wire"
)

// Heartbeat renews a source whose data has not changed, without sending it.
// The revision is that of the caller's last push or heartbeat, and the reply has
// the next. If the source has been replaced or removed since, the error has the
// status 409 or 404, and the caller should push in full.
func (c *Client) Heartbeat(ctx context.Context, source string, revision uint64) (*wire.Changed, error) {
	params := url.Values{"revision": {strconv.FormatUint(revision, 10)}}
	return fetch[wire.Changed](ctx, c, write(http.MethodPost, sourcePath(source)+"/heartbeat", params, nil))
}
