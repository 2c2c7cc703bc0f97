// Package api serves gluedex over HTTP. Handlers translate between HTTP and a
// node; they decide nothing about the grid. docs/api.md is the reference.
package api

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/gluedex/gluedex/internal/node"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/internal/suggest"
)

// transferTime bounds a request's body and a long reply, and lets a top BDII through a
// slow link. It is set here rather than on the server, because a timer for
// each of the small requests that have neither is a measurable part of their cost.
const transferTime = 10 * time.Minute

// Config describes an HTTP front to a node.
type Config struct {
	Node   *node.Node
	Logger *slog.Logger
	// LocalOnly refuses requests that a browser or a proxy brought from elsewhere.
	// It is what makes it safe to serve loopback without credentials.
	LocalOnly bool
}

// access is what a route does to the state.
type access uint8

const (
	probes access = iota // tells only whether the node is up
	reads
	writes
)

// route is one method of one path.
type route struct {
	method, path string
	access       access
	// params are the query parameters that it takes. Reads also take those of freshness.
	params []string
	handle func(*server, *call) error
}

// routes lists the API. The router tries them in order, so the busiest come first.
var routes = slices.Concat([]route{
	{"GET", "/v1/targets", reads, []string{"where", "rank", "vo", "limit", "fields", "distinct"}, (*server).listTargets},
	{"POST", "/v1/match", reads, matchParams, (*server).match},
	{"PUT", "/v1/sources/{name}", writes, []string{"dry_run"}, (*server).putSource},
	{"POST", "/v1/sources/{name}/heartbeat", writes, []string{"revision"}, (*server).heartbeat},
	{"GET", "/v1/sources/{name}", reads, nil, (*server).getSource},
	{"DELETE", "/v1/sources/{name}", writes, nil, (*server).deleteSource},
	{"GET", "/v1/sources", reads, nil, (*server).listSources},
	{"GET", "/v1/entries", reads, []string{"base", "scope", "filter", "source", "attributes", "limit"}, (*server).listEntries},
	{"GET", "/v1/search", reads, []string{"q", "limit", "fields"}, (*server).search},
	{"GET", "/v1/cluster", reads, nil, (*server).cluster},
	{"GET", "/healthz", probes, nil, (*server).alive},
	{"GET", "/readyz", probes, nil, (*server).ready},
}, jobRoutes, benchmarkRoutes, pullRoutes, overrideRoutes, inventoryRoutes, experienceRoutes, bookingRoutes)

type server struct {
	Config
}

// New returns the handler of the whole API.
func New(config Config) http.Handler {
	s := &server{config}
	router := mux.NewRouter().UseEncodedPath().SkipClean(true) // names may hold slashes and dots
	for i := range routes {
		r := &routes[i]
		methods := []string{r.method}
		if r.method == http.MethodGet {
			methods = append(methods, http.MethodHead)
		}
		router.Path(r.path).Methods(methods...).HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			s.serve(r, &call{w: w, r: request})
		})
	}
	unrouted := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.unrouted(router, &call{w: w, r: r}) })
	router.NotFoundHandler, router.MethodNotAllowedHandler = unrouted, unrouted
	return router
}

func (s *server) serve(r *route, c *call) {
	if c.r.ContentLength != 0 {
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(transferTime))
	}
	err := s.admit(r, c.r)
	if err == nil {
		err = c.parseParams(r)
	}
	if err == nil {
		err = r.handle(s, c)
	}
	if err != nil {
		s.fail(c, err)
	}
}

// unrouted answers a request for a path that there is not, or with a method that the path does not take.
func (s *server) unrouted(router *mux.Router, c *call) {
	var allowed, paths []string
	for _, r := range routes {
		var match mux.RouteMatch
		other := *c.r
		other.Method, paths = r.method, append(paths, r.path)
		if router.Match(&other, &match) && match.MatchErr == nil {
			if template, _ := match.Route.GetPathTemplate(); template == r.path {
				allowed = append(allowed, r.method)
			}
		}
	}
	if allowed == nil {
		s.fail(c, refusal.NotFound.Errorf("there is no route %.200s%s", c.r.URL.Path, suggest.DidYouMean(c.r.URL.Path, paths)))
		return
	}
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	c.problem(http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, ", ")+", not "+c.r.Method)
}
