package server

import (
	"encoding/json"
	"log"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/gluedex/gluedex/client/wire"
)

// front stands before the API, and sends clients elsewhere once the server is about to stop.
type front struct {
	api      http.Handler
	stopping atomic.Bool
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if f.stopping.Load() {
		// A connection that ends after a reply loses nothing. One that is closed while idle may lose a request on its way.
		w.Header().Set("Connection", "close")
		if r.URL.Path == "/readyz" {
			const status = http.StatusServiceUnavailable
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(wire.Error{Type: "about:blank", Status: status, Title: http.StatusText(status), Detail: "this node is stopping"}) // the status says it all
			return
		}
	}
	f.api.ServeHTTP(w, r)
}

// httpErrorLog takes what net/http has to say. Failed handshakes are for debugging, since any port scan makes many.
func httpErrorLog(logger *slog.Logger) *log.Logger { return log.New(httpErrors{logger}, "", 0) }

type httpErrors struct{ log *slog.Logger }

func (h httpErrors) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if rest, ok := strings.CutPrefix(text, "http: TLS handshake error from "); ok {
		client, reason, _ := strings.Cut(rest, ": ")
		h.log.Debug("a TLS handshake failed", "client", client, "error", reason)
	} else {
		h.log.Warn("the HTTP server has a problem", "error", text)
	}
	return len(line), nil
}
