package ldap

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// LDAP is written in a subset of BER: an element is a tag of one byte, a
// definite length, and content.
const (
	tagBoolean    = 0x01
	tagInteger    = 0x02
	tagString     = 0x04
	tagEnumerated = 0x0a
	tagSequence   = 0x30
	tagSet        = 0x31

	application = 0x40
	contextual  = 0x80
	constructed = 0x20
)

// errMalformed is the cause of every error that ends a connection for what it sent.
var errMalformed = errors.New("malformed request")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errMalformed, fmt.Sprintf(format, args...))
}

// decoder reads a series of elements. After a fault every decoder of the same
// message is empty and returns zeros, so the error is checked once, at the end.
type decoder struct {
	rest string
	err  *error
}

func (d *decoder) fail(format string, args ...any) {
	if *d.err == nil {
		*d.err = malformed(format, args...)
	}
}

func (d *decoder) more() bool { return d.rest != "" && *d.err == nil }

// at reports whether the next element has this tag.
func (d *decoder) at(tag byte) bool { return d.more() && d.rest[0] == tag }

// any reads the next element, whatever its tag.
func (d *decoder) any() (tag byte, content decoder) {
	content.err = d.err
	if !d.more() {
		d.fail("an element is missing")
		return 0, content
	}
	header, length, ok := readHeader(d.rest)
	if !ok || length > uint64(len(d.rest)-header) {
		d.fail("the element with tag %#x has a bad length", d.rest[0])
		return 0, content
	}
	end := header + int(length)
	tag, content.rest, d.rest = d.rest[0], d.rest[header:end], d.rest[end:]
	return tag, content
}

// headerSize returns the size of a tag and a length, given the first byte of the length.
func headerSize(first byte) int {
	if first < 0x80 {
		return 2
	}
	return 2 + int(first&0x7f)
}

// readHeader reads a tag and a length. It refuses the indefinite length, as LDAP does.
func readHeader[T string | []byte](b T) (size int, length uint64, ok bool) {
	if len(b) < 2 || b[1] == 0x80 || b[1] > 0x88 || len(b) < headerSize(b[1]) {
		return 0, 0, false
	}
	if size = headerSize(b[1]); size == 2 {
		return size, uint64(b[1]), true
	}
	for i := 2; i < size; i++ {
		length = length<<8 | uint64(b[i])
	}
	return size, length, true
}

func (d *decoder) element(want byte) decoder {
	tag, content := d.any()
	if tag != want {
		d.fail("found tag %#x in place of %#x", tag, want)
	}
	return content
}

func (d *decoder) text(tag byte) string { return d.element(tag).rest }

func (d *decoder) optionalText(tag byte) string {
	if !d.at(tag) {
		return ""
	}
	return d.text(tag)
}

func (d *decoder) boolean(tag byte) bool {
	content := d.text(tag)
	if len(content) != 1 {
		d.fail("a boolean is not one byte long")
		return false
	}
	return content[0] != 0
}

func (d *decoder) integer(tag byte) int {
	content := d.element(tag)
	return content.number()
}

// number reads all that is left as an integer. LDAP has none that is negative or over 31 bits.
func (d *decoder) number() int {
	var n int64
	for i := range min(len(d.rest), 8) {
		n = n<<8 | int64(d.rest[i])
	}
	if d.rest == "" || len(d.rest) > 8 || d.rest[0] >= 0x80 || n > math.MaxInt32 {
		d.fail("an integer is out of range")
		return 0
	}
	return int(n)
}

// encoder appends elements.
type encoder struct {
	buf []byte
}

// begin opens an element whose length is not known yet, and returns what end needs.
func (e *encoder) begin(tag byte) (content int) {
	e.buf = append(e.buf, tag, 0)
	return len(e.buf)
}

// end closes an element.
func (e *encoder) end(content int) {
	if length := len(e.buf) - content; length < 0x80 {
		e.buf[content-1] = byte(length)
		return
	}
	e.endLong(content)
}

// endLong moves the content to make room for a length of several bytes.
func (e *encoder) endLong(content int) {
	length := len(e.buf) - content
	size := (bits.Len(uint(length)) + 7) / 8
	e.buf = append(e.buf, make([]byte, size)...)
	copy(e.buf[content+size:], e.buf[content:])
	e.buf[content-1] = 0x80 | byte(size)
	for i := range size {
		e.buf[content+i] = byte(length >> (8 * (size - 1 - i)))
	}
}

// beginWide is begin for an element that is seldom short. It takes four bytes
// for the length, which BER allows, so that endWide has nothing to move.
func (e *encoder) beginWide(tag byte) (content int) {
	e.buf = append(e.buf, tag, 0x84, 0, 0, 0, 0)
	return len(e.buf)
}

func (e *encoder) endWide(content int) {
	binary.BigEndian.PutUint32(e.buf[content-4:], uint32(len(e.buf)-content))
}

func (e *encoder) text(tag byte, text string) {
	if len(text) < 0x80 {
		e.buf = append(append(e.buf, tag, byte(len(text))), text...)
		return
	}
	content := e.begin(tag)
	e.buf = append(e.buf, text...)
	e.end(content)
}

// integer appends a number that is not negative.
func (e *encoder) integer(tag byte, n int) {
	content := e.begin(tag)
	for i := bits.Len(uint(n)) / 8; i >= 0; i-- {
		e.buf = append(e.buf, byte(n>>(8*i)))
	}
	e.end(content)
}
