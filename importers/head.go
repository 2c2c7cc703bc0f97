package importers

import (
	"bytes"
	"errors"
	"io"

	"github.com/gluedex/gluedex/internal/refusal"
)

const (
	// maxWholeBytes bounds a body that is not LDIF, since that is held in memory.
	maxWholeBytes = 256 << 20
	chunkBytes    = 64 << 10
	// dnBytes is enough of a line to see whether it starts an entry.
	dnBytes = 128
)

// readHead reads until the body shows itself to be LDIF, which is then streamed,
// or else to its end. XML is read to its end even so, since its text may quote LDIF.
func readHead(r io.Reader) (head []byte, whole bool, err error) {
	var buffer bytes.Buffer
	var first []byte // the first byte that is not a space
	hasDN := false
	for {
		start := buffer.Len()
		_, err := io.CopyN(&buffer, r, chunkBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, false, err
		}
		head = buffer.Bytes()
		if len(first) == 0 {
			first = bytes.TrimSpace(head[start:])
			first = bytes.Clone(first[:min(1, len(first))])
		}
		hasDN = hasDN || hasDNLine(head, max(0, start-dnBytes))
		switch tooLarge := len(head) > maxWholeBytes; {
		case hasDN && (string(first) != "<" || tooLarge):
			return head, false, nil
		case tooLarge:
			return nil, false, refusal.TooLarge.Errorf("the body is larger than %d MiB, the limit for every format but LDIF", maxWholeBytes>>20)
		case err != nil:
			return head, true, nil
		}
	}
}

// hasDNLine reports whether a line from this offset on starts an LDIF entry. The
// DN must start like one, as a YAML key "dn" may hold a certificate's subject.
func hasDNLine(text []byte, from int) bool {
	for i := from; i < len(text); i++ {
		if text[i]|0x20 != 'd' || i > 0 && text[i-1] != '\n' && text[i-1] != '\r' {
			continue
		}
		name, value, ok := bytes.Cut(text[i:min(i+dnBytes, len(text))], []byte(":"))
		if !ok || !bytes.EqualFold(bytes.TrimRight(name, " \t"), []byte("dn")) {
			continue
		}
		value = bytes.ToLower(bytes.TrimLeft(value, " \t"))
		rest := bytes.TrimLeft(value, "abcdefghijklmnopqrstuvwxyz0123456789- ")
		if bytes.HasPrefix(value, []byte(":")) || len(rest) < len(value) && bytes.HasPrefix(rest, []byte("=")) {
			return true
		}
	}
	return false
}
