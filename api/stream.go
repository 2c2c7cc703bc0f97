package api

import (
	"bytes"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// flushBytes is how much of a long reply is held at a time.
const flushBytes = 64 << 10

// stream is a reply that is appended to. A short one goes out in one write, with its length.
// It adds what all replies have in common: the next page's cursor, the ETag, and compression.
type stream struct {
	call   *call
	status int // until it has been sent
	buf    []byte
	failed bool

	negotiable bool         // it is compressed if the caller wants
	zipped     *gzip.Writer // of a long reply
}

var streamPool = sync.Pool{New: func() any { return new(stream) }}

func (c *call) stream(status int, contentType []string) *stream {
	c.status = status
	header := c.w.Header()
	header["Content-Type"], header["X-Content-Type-Options"] = contentType, noSniff
	out := streamPool.Get().(*stream)
	*out = stream{call: c, status: status, buf: out.buf[:0], negotiable: status == http.StatusOK && c.mayGzip(contentType[0])}
	if out.negotiable && header["Vary"] == nil {
		header["Vary"] = varyByEncoding
	}
	return out
}

func (out *stream) Write(p []byte) (int, error) {
	out.buf = append(out.buf, p...)
	return len(p), nil
}

// next sends what has gathered, if that is much. It reports false once the client has gone.
func (out *stream) next() bool {
	if len(out.buf) >= flushBytes {
		out.flush()
	}
	return !out.failed
}

// flush sends a part of a reply whose length is not known.
func (out *stream) flush() {
	c := out.call
	if out.status != 0 {
		if out.negotiateGzip() {
			out.zipped = newGzip(c.w)
		}
		if c.tag != 0 && out.status == http.StatusOK {
			c.w.Header()["Etag"] = []string{string(appendTag(nil, c.tag))}
		}
		out.sendHeader()
	}
	var err error
	if out.zipped != nil {
		_, err = out.zipped.Write(out.buf)
	} else {
		_, err = c.w.Write(out.buf)
	}
	out.buf, out.failed = out.buf[:0], err != nil
}

func (out *stream) negotiateGzip() bool {
	wanted := out.negotiable && len(out.buf) >= minGzipBytes && prefersGzip(out.call.r.Header["Accept-Encoding"])
	if wanted {
		out.call.w.Header()["Content-Encoding"] = gzipEncoding
	}
	return wanted
}

func (out *stream) sendHeader() {
	if len(out.buf) >= flushBytes {
		_ = http.NewResponseController(out.call.w).SetWriteDeadline(time.Now().Add(transferTime)) // net/http lifts it after the reply
	}
	out.call.w.WriteHeader(out.status)
	out.status = 0
}

func (out *stream) close() {
	c := out.call
	if c.paging.next != nil && c.status == http.StatusOK && !out.failed {
		out.buf = c.paging.appendNext(out.buf)
	}
	switch {
	case out.status == 0:
		if out.flush(); out.zipped != nil {
			closeGzip(out.zipped)
		}
	case out.negotiable && c.tag == 0 && c.hasTag() && c.unchanged(tagOfBody(out.buf)):
	default:
		out.sendWhole()
	}
	if out.call, out.zipped = nil, nil; cap(out.buf) <= 4*flushBytes {
		streamPool.Put(out)
	}
}

func (out *stream) sendWhole() {
	c, body := out.call, out.buf
	if out.negotiateGzip() {
		packed := bytes.NewBuffer(body[len(body):]) // the buffer mostly has room to spare
		zipped := newGzip(packed)
		_, _ = zipped.Write(body) // a buffer takes everything
		closeGzip(zipped)
		body = packed.Bytes()
	}
	// The two headers share one string and one slice, since every read pays for them.
	var room [48]byte
	length := strconv.AppendInt(room[:0], int64(len(body)), 10)
	both := string(appendTag(length, c.tag))
	values, header := []string{both[:len(length)], both[len(length):]}, c.w.Header()
	if header["Content-Length"] = values[:1:1]; c.tag != 0 && out.status == http.StatusOK {
		header["Etag"] = values[1:]
	}
	out.sendHeader()
	_, _ = c.w.Write(body) // there is nobody to tell if it fails
}
