package express

import (
	"bufio"
	"net"
	"net/http"
	"strconv"
	"time"
)

// reply is the [http.ResponseWriter] of one request after another. Its handler must set the Content-Type.
type reply struct {
	socket net.Conn
	out    *bufio.Writer // which keeps its first error
	header http.Header

	begun, closes bool
	left          int64 // of the body's bytes, or chunked

	date       []byte
	dateSecond int64
}

const chunked = -1

func newReply(socket net.Conn) *reply {
	return &reply{socket: socket, out: bufio.NewWriter(socket), header: http.Header{}}
}

func (w *reply) Header() http.Header { return w.header }

func (w *reply) WriteHeader(status int) {
	if w.begun {
		return
	}
	w.begun, w.closes, w.left = true, false, chunked
	b := strconv.AppendInt(append(w.out.AvailableBuffer(), "HTTP/1.1 "...), int64(status), 10)
	b = append(append(append(b, ' '), http.StatusText(status)...), "\r\n"...)
	for name, values := range w.header {
		for _, value := range values {
			b = appendHeader(b, name, value)
			switch name {
			case "Connection":
				w.closes = value == "close"
			case "Content-Length":
				w.left, _ = strconv.ParseInt(value, 10, 64) // a bad one lets no body through
			}
		}
	}
	if status == http.StatusNotModified || status == http.StatusNoContent {
		w.left = 0
	} else if w.left == chunked {
		b = appendHeader(b, "Transfer-Encoding", "chunked")
	}
	if now := time.Now(); now.Unix() != w.dateSecond {
		w.date, w.dateSecond = appendHeader(w.date[:0], "Date", now.UTC().Format(http.TimeFormat)), now.Unix()
	}
	_, _ = w.out.Write(append(append(b, w.date...), "\r\n"...))
}

// appendHeader keeps a value on its line.
func appendHeader(b []byte, name, value string) []byte {
	b = append(append(append(b, name...), ": "...), value...)
	for i := len(b) - len(value); i < len(b); i++ {
		if b[i] == '\r' || b[i] == '\n' {
			b[i] = ' '
		}
	}
	return append(b, "\r\n"...)
}

func (w *reply) Write(data []byte) (int, error) {
	switch w.WriteHeader(http.StatusOK); {
	case len(data) == 0:
		return 0, nil
	case w.left == chunked:
		_, _ = w.out.Write(append(strconv.AppendInt(w.out.AvailableBuffer(), int64(len(data)), 16), "\r\n"...))
		n, _ := w.out.Write(data)
		_, err := w.out.WriteString("\r\n")
		return n, err
	case int64(len(data)) > w.left:
		return 0, http.ErrContentLength
	}
	w.left -= int64(len(data))
	return w.out.Write(data)
}

// SetWriteDeadline is for [http.ResponseController].
func (w *reply) SetWriteDeadline(t time.Time) error { return w.socket.SetWriteDeadline(t) }

// SetReadDeadline is for [http.ResponseController]. The request has all been read.
func (w *reply) SetReadDeadline(time.Time) error { return nil }

// finish sends the rest of the reply, and reports whether the connection can take another request.
func (w *reply) finish() bool {
	if w.WriteHeader(http.StatusOK); w.left == chunked {
		_, _ = w.out.WriteString("0\r\n\r\n")
	}
	clear(w.header)
	w.begun = false
	return w.out.Flush() == nil && w.left <= 0 && !w.closes
}
