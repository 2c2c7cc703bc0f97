package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gluedex/gluedex/client"
	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/server"
	"github.com/gluedex/gluedex/internal/server/servertest"
)

func Example() {
	c, err := client.New("http://127.0.0.1:2181", "http://127.0.0.1:2182", "http://127.0.0.1:2183")
	if err != nil {
		log.Fatal(err)
	}
	best, err := c.Match(context.Background(), wire.Match{VO: "atlas", Requirements: "node_cores >= 64", Rank: "bench.hs06", Limit: new(10)})
	if err != nil {
		log.Fatal(err)
	}
	for _, t := range best.Targets {
		fmt.Println(t.Text("host"), t.Text("queue"))
	}
}

func TestFailsOverPastHungAndUnavailableNodes(t *testing.T) {
	t.Parallel()
	good := servertest.Start(t, server.Config{})
	good.PushExamples(t, 1)
	hung, err := net.Listen("tcp", "127.0.0.1:0") // which connects, and never answers
	if err != nil {
		t.Fatal(err)
	}
	defer hung.Close()
	unavailable := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" {
			http.Error(w, `{"detail": "no quorum"}`, http.StatusServiceUnavailable)
		}
	}))
	defer unavailable.Close()

	c, _ := client.New(hung.Addr().String(), unavailable.URL, good.URL())
	if list, err := c.Sources(t.Context()); err != nil || len(list.Sources) != 1 {
		t.Fatalf("got %v, %v", list, err)
	}
	_, err = c.Targets(t.Context(), client.Query{Where: "1 +"})
	if refused, ok := errors.AsType[*wire.Error](err); !ok || refused.Status != http.StatusBadRequest {
		t.Errorf("a mistaken query gave %v", err)
	}
}

func TestWriteWhoseReplyIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	good := servertest.Start(t, server.Config{})
	good.PushExamples(t, 1)
	target, _ := url.Parse(good.URL())
	lossy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method == http.MethodDelete {
				panic(http.ErrAbortHandler)
			}
			return nil
		},
	})
	defer lossy.Close()
	c, _ := client.New(lossy.URL, good.URL())
	if changed, err := c.Delete(t.Context(), "ALDER"); err != nil || changed.Revision != 2 {
		t.Errorf("got %v, %v", changed, err)
	}
}

func TestFailedReadIsNotPushed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Config{})
	cut := iotest.TimeoutReader(strings.NewReader("dn: GlueCEUniqueID=ce.example.org/long,o=grid\nGlueCEName: long\n"))
	if _, err := s.Client.Push(t.Context(), "s", cut); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("the error is %v", err)
	}
	if list, err := s.Client.Sources(t.Context()); err != nil || len(list.Sources) != 0 {
		t.Errorf("got %v, %v", list, err)
	}
}

func TestNeedsOnlyTheStandardLibrary(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output()
	if got := strings.Join(strings.Fields(string(out)), " "); err != nil || got != "github.com/gluedex/gluedex/client/wire github.com/gluedex/gluedex/client" {
		t.Errorf("the client imports %s (%v)", got, err)
	}
}
