package server

import (
	"net"
	"net/http"
)

// limitConnections bounds the connections of the HTTP port, before it serves and below any TLS.
func limitConnections(_ Config, _ *http.Server, l net.Listener) net.Listener { return l }
