package express

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

var (
	errNotExpress = errors.New("the request is for net/http")
	errUnfinished = errors.New("the request's body is not all there")
)

const maxHeaders = 24

// request is a request and the memory for its parts, which the next one uses again.
type request struct {
	http.Request
	url    url.URL
	values [maxHeaders]string
	body   body
}

type body struct{ bytes.Reader }

func (*body) Close() error { return nil }

// newRequest takes what all requests of a connection have in common.
func newRequest(common *http.Request) *request {
	r := &request{Request: *common}
	r.Proto, r.ProtoMajor, r.ProtoMinor = "HTTP/1.1", 1, 1
	r.URL, r.Header = &r.url, http.Header{}
	return r
}

// parse reads the request that text starts with, and returns its size, which it
// knows for an unfinished one too. The body stays in text.
func (r *request) parse(text []byte, paths []string) (size int, err error) {
	end := bytes.Index(text, []byte("\r\n\r\n"))
	if end < 0 {
		return 0, errNotExpress
	}
	line, headers, _ := strings.Cut(string(text[:end+2]), "\r\n")
	if !r.parseLine(line, paths) || !r.parseHeaders(headers) {
		return 0, errNotExpress
	}
	switch size = end + 4 + int(r.ContentLength); {
	case size > maxRequestBytes:
		return 0, errNotExpress
	case size > len(text):
		return size, errUnfinished
	}
	if r.Body = http.NoBody; r.ContentLength > 0 {
		r.body.Reset(text[end+4 : size])
		r.Body = &r.body
	}
	return size, nil
}

func (r *request) parseLine(line string, paths []string) bool {
	line, ok := strings.CutSuffix(line, " HTTP/1.1")
	r.Method, r.RequestURI, _ = strings.Cut(line, " ")
	path, query, asks := strings.Cut(r.RequestURI, "?")
	r.url = url.URL{Path: path, RawQuery: query, ForceQuery: asks && query == ""}
	return ok && (r.Method == http.MethodGet || r.Method == http.MethodPost) && slices.Contains(paths, path) && within(query, '!', '~')
}

// parseHeaders takes each name once, and none that changes how a request or its connection is read.
func (r *request) parseHeaders(lines string) bool {
	clear(r.Header)
	r.Host, r.ContentLength = "", 0
	for n := 0; lines != ""; n++ {
		var line string
		line, lines, _ = strings.Cut(lines, "\r\n")
		name, value, ok := strings.Cut(line, ":")
		if !ok || n == maxHeaders || !isWord(name, "-") || !within(value, ' ', '~') {
			return false
		}
		name, value = http.CanonicalHeaderKey(name), strings.Trim(value, " ")
		switch name {
		case "Host":
			if r.Host != "" || !isWord(value, "-.:[]") {
				return false
			}
			r.Host = value
			continue
		case "Content-Length":
			length, err := strconv.ParseUint(value, 10, 16)
			r.ContentLength, ok = int64(length), err == nil
		case "Connection":
			ok = strings.EqualFold(value, "keep-alive")
		case "Transfer-Encoding", "Trailer", "Expect", "Upgrade", "Pragma":
			ok = false
		}
		if !ok || r.Header[name] != nil {
			return false
		}
		r.values[n] = value
		r.Header[name] = r.values[n : n+1 : n+1]
	}
	return r.Host != ""
}

func within(text string, low, high byte) bool {
	for i := range len(text) {
		if text[i] < low || text[i] > high {
			return false
		}
	}
	return true
}

// isWord reports whether text is not empty, and has only letters, digits and these marks.
func isWord(text, marks string) bool {
	for i := range len(text) {
		if c := text[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && strings.IndexByte(marks, c) < 0 {
			return false
		}
	}
	return text != ""
}
