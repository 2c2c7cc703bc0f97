package api

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/gluedex/gluedex/internal/refusal"
)

// The limits on bodies hold before decompression and after it. A dump of a whole top BDII is about 300 MB.
const (
	maxSourceBytes  = 1 << 30
	maxRequestBytes = 1 << 20
	maxKeyBytes     = 200
)

// body is a request's body, decompressed if it is gzip, whatever the headers say.
type body struct {
	io.Reader
	digest hash.Hash // of the request so far, if it has an Idempotency-Key
}

func (c *call) body(limit int64) (*body, error) {
	if c.r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	buffered := bufio.NewReaderSize(&limitedReader{c.r.Body, limit, limit, "the body did not arrive whole"}, 512)
	b := &body{Reader: buffered}
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		const broken = "the body's gzip data is damaged or cut short"
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, refusal.Unusable.Wrap(fmt.Errorf("%s: %w", broken, err))
		}
		b.Reader = &limitedReader{unzipped, limit, limit, broken}
	}
	if key := c.r.Header.Get("Idempotency-Key"); len(key) > maxKeyBytes {
		return nil, refusal.Malformed.Errorf("the Idempotency-Key is longer than %d bytes", maxKeyBytes)
	} else if key != "" {
		b.digest = sha256.New()
		fmt.Fprintf(b.digest, "%q %s %s\n", key, c.r.Method, c.r.URL.RequestURI())
		b.Reader = io.TeeReader(b.Reader, b.digest)
	}
	return b, nil
}

// writeID is the same for requests that have the same Idempotency-Key and are
// alike in all else. It is empty without a key. Call it after reading the body.
func (b *body) writeID() string {
	if b.digest == nil {
		return ""
	}
	return hex.EncodeToString(b.digest.Sum(nil)[:16])
}

// limitedReader fails, rather than ends, past its limit, and its errors are refusals.
type limitedReader struct {
	r           io.Reader
	limit, left int64
	broken      string
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, tooLarge(l.limit)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = refusal.Unusable.Wrap(fmt.Errorf("%s: %w", l.broken, err))
	}
	return n, err
}

func tooLarge(limit int64) error {
	return refusal.TooLarge.Errorf("the body is larger than this route's limit of %d MiB", limit>>20)
}

// readAll returns a small body whole, and the ID of the write that it asks for.
func (c *call) readAll(limit int64) (text []byte, writeID string, err error) {
	b, err := c.body(limit)
	if err != nil {
		return nil, "", err
	}
	text, err = io.ReadAll(b)
	return text, b.writeID(), err
}
