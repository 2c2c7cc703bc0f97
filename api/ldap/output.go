package ldap

import (
	"net"
	"sync"
	"time"

	"github.com/gluedex/gluedex/glue"
)

// The result codes of RFC 4511 that this server gives. Success is 0.
const (
	protocolError                = 2
	timeLimitExceeded            = 3
	sizeLimitExceeded            = 4
	compareFalse                 = 5
	compareTrue                  = 6
	authMethodNotSupported       = 7
	strongerAuthRequired         = 8
	unavailableCriticalExtension = 12
	noSuchAttribute              = 16
	undefinedAttributeType       = 17
	noSuchObject                 = 32
	invalidDNSyntax              = 34
	invalidCredentials           = 49
	busy                         = 51
	unwillingToPerform           = 53
)

// result is the end of a reply. The zero value is success.
type result struct {
	code    int
	matched glue.DN
	message string
	name    string // of an extended response
	paged   bool
	cookie  string // empty after the last page
}

// flushBytes is how much of a reply is gathered before it is sent.
const flushBytes = 128 << 10

// buffer has room for the entry that fills it, unless that is a very large one.
type buffer [flushBytes + 16<<10]byte

// buffers are shared, so that an idle connection holds none.
var buffers = sync.Pool{New: func() any { return new(buffer) }}

// output writes replies to a client. After a write has failed, it drops them.
type output struct {
	encoder
	socket net.Conn
	limit  time.Duration // for one write
	err    error
	buffer *buffer
}

// acquire readies the output for a reply.
func (o *output) acquire() {
	o.buffer = buffers.Get().(*buffer)
	o.buf = o.buffer[:0]
}

// release sends the rest of a reply.
func (o *output) release() error {
	o.flush()
	buffers.Put(o.buffer)
	o.buffer, o.buf = nil, nil
	return o.err
}

func (o *output) flush() {
	if o.err == nil {
		o.err = o.socket.SetWriteDeadline(time.Now().Add(o.limit))
	}
	if o.err == nil {
		_, o.err = o.socket.Write(o.buf)
	}
	o.buf = o.buf[:0]
}

func (o *output) result(id int, operation byte, r result) {
	message := o.begin(tagSequence)
	o.integer(tagInteger, id)
	body := o.begin(operation)
	o.integer(tagEnumerated, r.code)
	o.text(tagString, string(r.matched))
	o.text(tagString, r.message)
	if r.name != "" {
		o.text(tagResponseName, r.name)
	}
	o.end(body)
	if r.paged {
		o.pageControl(r.cookie)
	}
	o.end(message)
}

func (o *output) pageControl(cookie string) {
	list, control := o.begin(tagControls), o.begin(tagSequence)
	o.text(tagString, pagedResults)
	value, page := o.begin(tagString), o.begin(tagSequence)
	o.integer(tagInteger, 0) // the total, which is not known
	o.text(tagString, cookie)
	for _, element := range []int{page, value, control, list} {
		o.end(element)
	}
}
