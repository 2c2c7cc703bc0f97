// Package importers turns a resource description into GLUE entries. Each format
// has a subpackage, and [Read] recognises which one a body is in.
package importers

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/importers/ldif"
	"github.com/gluedex/gluedex/internal/charset"
)

// headBytes is how much of a body is looked at to say what it is.
const headBytes = 4 << 10

// Read reads a resource description. A document that is broken, or has no usable
// entry, is an error that names the cause. Lesser faults are the document's problems.
func Read(r io.Reader) (*glue.Document, error) {
	body := bufio.NewReaderSize(charset.NewReader(r), headBytes)
	head, err := body.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	head = slices.Clone(bytes.TrimSpace(head))
	doc, err := ldif.Read(body)
	if err != nil {
		return nil, err
	}
	if !doc.Usable() {
		return nil, fmt.Errorf("no usable entry: %s", whyUnusable(doc, head))
	}
	return doc, nil
}

func whyUnusable(doc *glue.Document, head []byte) string {
	problems := doc.Problems.List()
	if len(doc.Entries) > 0 {
		return "the LDIF describes nothing in GLUE 1.3 or GLUE 2.0; check the base and the filter of the search"
	}
	if i := slices.IndexFunc(problems, func(p glue.Problem) bool { return p.Code == "bad-entry" }); i >= 0 {
		return fmt.Sprintf("line %d: %s", problems[i].Line, problems[i].Message)
	}
	switch {
	case len(head) == 0:
		return "the body is empty"
	case len(problems) == 0:
		return "the search found no entries"
	case bytes.IndexByte(head, 0) >= 0:
		return "the body is binary, or UTF-16 without a byte order mark; send LDIF as UTF-8, plain or in gzip"
	case bytes.Contains(bytes.ToLower(head), []byte("<html")):
		return "the body is an HTML page, not LDIF"
	case head[0] == '<':
		return "the body is XML, not LDIF"
	case head[0] == '{' || head[0] == '[':
		return "the body is JSON, not LDIF"
	}
	return fmt.Sprintf(`no line starts with "dn:", so the body is not LDIF (line %d: %s)`, problems[0].Line, problems[0].Message)
}
