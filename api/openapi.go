package api

import (
	"bytes"
	_ "embed"
	"net/http"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/gluedex/gluedex/internal/release"
)

// The document tells nothing of the grid, and a client needs it to learn how to sign in.
var specRoutes = []route{
	{"GET", specPath, probes, nil, (*server).openAPI},
}

const specPath = "/v1/openapi.json"

// specTemplate is written by a test, from the routes, the field table, client/wire and openapi.in.yaml.
//
//go:embed openapi.json
var specTemplate []byte

var spec = sync.OnceValues(func() (text []byte, tag uint64) {
	text = bytes.Replace(specTemplate, []byte(`"VERSION"`), appendString(nil, release.Version()), 1)
	return text, xxhash.Sum64(text)
})

func (s *server) openAPI(c *call) error {
	if text, tag := spec(); !c.unchanged(tag) {
		out := c.stream(http.StatusOK, jsonType)
		out.buf = append(out.buf, text...)
		out.close()
	}
	return nil
}
