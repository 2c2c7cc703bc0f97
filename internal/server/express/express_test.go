package express

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"
)

const get, post = "GET /fast?a=%20b HTTP/1.1\r\nHost: h:1\r\n", "POST /fast HTTP/1.1\r\nhost:h\r\n"

var (
	plain = []string{
		get + "\r\n", get + "accept-encoding:  gzip \r\nConnection: Keep-Alive\r\nX-Empty:\r\n\r\n",
		post + "Content-Length: 2\r\n\r\n{}", post + "\r\n", "GET /fast? HTTP/1.1\r\nHost: [::1]\r\n\r\n",
	}
	doubtful = []string{
		"GET /slow HTTP/1.1\r\nHost: h\r\n\r\n", "HEAD /fast HTTP/1.1\r\nHost: h\r\n\r\n", "GET /fast HTTP/1.0\r\nHost: h\r\n\r\n",
		"GET /fast HTTP/1.1\r\n\r\n", "GET /fast?a b HTTP/1.1\r\nHost: h\r\n\r\n", "GET http://h/fast HTTP/1.1\r\nHost: h\r\n\r\n",
		get + "Host: other\r\n\r\n", get + "A: b\nContent-Length: 1\r\n\r\nx", get + "A: b\r\n c\r\n\r\n", get + "A : b\r\n\r\n",
		get + "Connection: close\r\n\r\n", get, "\r\n" + get + "\r\n",
		post + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", post + "Expect: 100-continue\r\nContent-Length: 1\r\n\r\n",
		post + "Content-Length: 1\r\ncontent-length: 2\r\n\r\nxy", post + "Content-Length: +1\r\n\r\nx", post + "Content-Length: 9000\r\n\r\n",
	}
)

func TestOnlyPlainRequestsAreTaken(t *testing.T) {
	r := newRequest(&http.Request{})
	for _, text := range plain {
		if size, err := r.parse([]byte(text+get), []string{"/fast"}); err != nil || size != len(text) {
			t.Errorf("%q gives %d, %v", text, size, err)
		}
	}
	for _, text := range doubtful {
		if _, err := r.parse([]byte(text), []string{"/fast"}); !errors.Is(err, errNotExpress) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func FuzzWhatIsTakenIsReadAsNetHTTPReadsIt(f *testing.F) {
	for _, text := range append(plain, doubtful...) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := newRequest(&http.Request{})
		size, err := got.parse(text, []string{"/fast"})
		if err != nil {
			return
		}
		in := bufio.NewReader(bytes.NewReader(text))
		want, err := http.ReadRequest(in)
		if err != nil {
			t.Fatal(err)
		}
		describe := func(r *http.Request) []any {
			body, _ := io.ReadAll(r.Body)
			return []any{r.Method, r.RequestURI, *r.URL, r.Proto, r.Host, r.Header, r.ContentLength, r.Close, string(body)}
		}
		a, b := describe(&got.Request), describe(want)
		if rest, _ := io.ReadAll(in); !reflect.DeepEqual(a, b) || len(rest) != len(text)-size {
			t.Fatalf("got %v in %d bytes, want %v in %d", a, size, b, len(text)-len(rest))
		}
	})
}

// echo says who answered, and what was asked.
func echo(w http.ResponseWriter, r *http.Request) {
	_, isExpress := w.(*reply)
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("Seen", fmt.Sprintf("express=%v\r\ntls=%v", isExpress, r.TLS != nil))
	switch r.URL.RawQuery {
	case "panic":
		panic("as asked")
	case "same":
		w.WriteHeader(http.StatusNotModified)
	case "short":
		w.Header().Set("Content-Length", "5")
	case "long":
		for range 3 {
			fmt.Fprint(w, strings.Repeat("x", 5000))
		}
	default:
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		_, _ = w.Write(body)
	}
}

func serve(t *testing.T, handler http.HandlerFunc, secure *tls.Config) *Listener {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if secure != nil {
		port = tls.NewListener(port, secure)
	}
	server := &http.Server{
		Handler: handler, ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute,
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context { return ctx },
	}
	l := Listen(port, server, "/fast")
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() { server.Close() })
	return l
}

func dial(t *testing.T, l *Listener, text string) net.Conn {
	c, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	fmt.Fprint(c, text)
	return c
}

// next describes the next reply.
func next(in *bufio.Reader) string {
	resp, err := http.ReadResponse(in, nil)
	if err != nil {
		return "none"
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s %d %v", resp.StatusCode, resp.Header.Get("Seen"), len(body), err)
}

func asking(query string) string { return "GET /fast?" + query + " HTTP/1.1\r\nHost: h\r\n\r\n" }

func TestPipelinedRequestsAreAnsweredInOrderAcrossAHandOver(t *testing.T) {
	other := httptest.NewTLSServer(nil) // for its certificate
	defer other.Close()
	trust := other.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	trust.ServerName = "127.0.0.1"
	for _, secure := range []*tls.Config{nil, other.TLS} {
		c := dial(t, serve(t, echo, secure), "")
		if secure != nil {
			c = tls.Client(c, trust)
		}
		fmt.Fprint(c, plain[2]+asking("long")+asking("same")+post+"Transfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"+plain[2])
		in := bufio.NewReader(c)
		for _, want := range []string{
			"200 express=true  tls=%v 2 <nil>", "200 express=true  tls=%v 15000 <nil>", "304 express=true  tls=%v 0 <nil>",
			"200 express=false  tls=%v 1 <nil>", "200 express=false  tls=%v 2 <nil>",
		} {
			if got, want := next(in), fmt.Sprintf(want, secure != nil); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
}

func TestABodyMayComeApart(t *testing.T) {
	l := serve(t, echo, nil)
	for _, pause := range []time.Duration{bodyPatience / 10, 2 * bodyPatience} {
		c := dial(t, l, post+"Content-Length: 3\r\n\r\na")
		time.Sleep(pause)
		fmt.Fprint(c, "bc")
		if got := next(bufio.NewReader(c)); !strings.HasSuffix(got, " 3 <nil>") {
			t.Errorf("after %v: %s", pause, got)
		}
	}
}

func TestAFailedReplyEndsItsConnection(t *testing.T) {
	l := serve(t, echo, nil)
	for query, want := range map[string]string{"panic": "none", "short": "200 express=true  tls=false 0 unexpected EOF"} {
		if got := next(bufio.NewReader(dial(t, l, asking(query)+asking("")))); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestDrainingLetsRequestsFinish(t *testing.T) {
	entered, release := make(chan bool), make(chan bool)
	l := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "wait" {
			entered <- true
			<-release
		}
		echo(w, r)
	}, nil)
	resting, busy := bufio.NewReader(dial(t, l, asking(""))), bufio.NewReader(dial(t, l, asking("wait")))
	next(resting)
	<-entered
	drained := make(chan error)
	go func() { drained <- l.Drain(t.Context()) }()
	if got := next(resting); got != "none" {
		t.Errorf("the idle connection got %q", got)
	}
	select {
	case release <- true:
	case err := <-drained:
		t.Fatal("draining did not wait:", err)
	}
	if got, err := next(busy), <-drained; !strings.HasPrefix(got, "200") || err != nil {
		t.Errorf("got %q, and draining %v", got, err)
	}
}
