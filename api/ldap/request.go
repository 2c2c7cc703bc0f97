package ldap

import (
	"bufio"
	"io"
	"strings"
	"time"

	"github.com/gluedex/gluedex/internal/directory"
)

const (
	// maxRequestBytes is four times slapd's limit, which DIRAC's lists of share IDs can pass.
	maxRequestBytes = 1 << 20
	// A request over largeBytes can take megabytes once it is decoded, so only
	// maxLarge of them are answered at a time, and maxLargePerHost for one host.
	largeBytes      = 4 << 10
	maxLarge        = 32
	maxLargePerHost = 8
	// maxAttributes, in the list of a search, is several times what the schemas have.
	maxAttributes = 4096
)

// The operations of RFC 4511, by their tags.
const (
	bindRequest      = application | constructed
	unbindRequest    = application | 2
	searchRequest    = application | constructed | 3
	searchEntry      = application | constructed | 4
	searchDone       = application | constructed | 5
	modifyRequest    = application | constructed | 6
	addRequest       = application | constructed | 8
	deleteRequest    = application | 10
	renameRequest    = application | constructed | 12
	compareRequest   = application | constructed | 14
	abandonRequest   = application | 16
	extendedRequest  = application | constructed | 23
	extendedResponse = application | constructed | 24

	tagControls       = contextual | constructed
	tagSimplePassword = contextual
	tagRequestName    = contextual
	tagResponseName   = contextual | 10
)

// message is a request whose operation and controls are still encoded, and so
// take no more memory than they did on the wire.
type message struct {
	id        int
	operation byte
	body      string
	controls  string
	abandons  int // the ID that an abandon request names
}

func (m message) isLarge() bool { return len(m.body)+len(m.controls) > largeBytes }

func readMessage(in *bufio.Reader) (m message, err error) {
	frame, err := readFrame(in)
	if err != nil {
		return m, err
	}
	d := decoder{frame, &err}
	m.id = d.integer(tagInteger)
	var body decoder
	m.operation, body = d.any()
	m.body = body.rest
	if m.operation == abandonRequest {
		m.abandons = body.number()
	}
	if d.more() {
		m.controls = d.text(tagControls)
	}
	return m, err
}

// readFrame returns the content of the next message.
func readFrame(in *bufio.Reader) (string, error) {
	head, err := in.Peek(2)
	if err != nil {
		return "", err
	}
	if head[0] != tagSequence {
		return "", malformed("this port speaks LDAP, without TLS")
	}
	if head, err = in.Peek(min(headerSize(head[1]), 10)); err != nil {
		return "", err
	}
	header, length, ok := readHeader(head)
	if !ok {
		return "", malformed("the message has a bad length")
	}
	if length > maxRequestBytes {
		return "", malformed("the message is longer than %d bytes", maxRequestBytes)
	}
	if size := header + int(length); size <= in.Size() {
		whole, err := in.Peek(size)
		if err != nil {
			return "", err
		}
		frame := string(whole[header:])
		_, err = in.Discard(size)
		return frame, err
	}
	var whole strings.Builder // grows with what arrives, not with what is announced
	if _, err := io.CopyN(&whole, in, int64(header)+int64(length)); err != nil {
		return "", err
	}
	return whole.String()[header:], nil
}

// controls is what the controls of a request ask for.
type controls struct {
	unknown  string // the OID of a critical control that does not apply
	paged    bool
	pageSize int
	cookie   string
}

const (
	pagedResults = "1.2.840.113556.1.4.319"
	// manageDsaIT asks for referrals as plain entries, and there are none.
	manageDsaIT = "2.16.840.1.113730.3.4.2"
)

func decodeControls(d decoder, operation byte) (c controls) {
	for d.more() {
		control := d.element(tagSequence)
		oid := control.text(tagString)
		critical := control.at(tagBoolean) && control.boolean(tagBoolean)
		switch {
		case oid == pagedResults && operation == searchRequest:
			value := control.element(tagString)
			page := value.element(tagSequence)
			c.paged, c.pageSize, c.cookie = true, page.integer(tagInteger), page.text(tagString)
		case critical && oid != manageDsaIT:
			c.unknown = oid
		}
	}
	return c
}

// search is a search request.
type search struct {
	base       string
	scope      directory.Scope
	sizeLimit  int           // 0 for none
	timeLimit  time.Duration // 0 for none
	filter     directory.Filter
	attributes selection
}

var scopes = []directory.Scope{directory.ScopeBase, directory.ScopeOne, directory.ScopeSub, directory.ScopeChildren}

func decodeSearch(d decoder) (s search) {
	s.base = d.text(tagString)
	if scope := d.integer(tagEnumerated); scope < len(scopes) {
		s.scope = scopes[scope]
	} else {
		d.fail("there is no scope %d", scope)
	}
	d.integer(tagEnumerated) // how to follow aliases, of which there are none
	s.sizeLimit = d.integer(tagInteger)
	s.timeLimit = time.Duration(d.integer(tagInteger)) * time.Second
	typesOnly := d.boolean(tagBoolean)
	s.filter = decodeFilter(&d, 1, new(int))

	var names []string
	for list := d.element(tagSequence); list.more(); {
		if names = append(names, list.text(tagString)); len(names) > maxAttributes {
			d.fail("the search asks for more than %d attributes", maxAttributes)
		}
	}
	s.attributes = newSelection(names, typesOnly)
	return s
}
