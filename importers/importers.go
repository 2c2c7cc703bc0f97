// Package importers turns a resource description into GLUE entries. Each format
// has a subpackage, and [Read] recognises which one a body is in.
package importers

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/importers/ldif"
	"github.com/gluedex/gluedex/internal/charset"
)

// format is a kind of document that is read whole. Its text is UTF-8 with no byte
// order mark, whatever an XML declaration in it says; line ends are as they were sent.
type format struct {
	name string
	// recognise takes broken and cut-short documents too, so that read can say what is wrong.
	recognise func(text string) bool
	read      func(text string) (*glue.Document, error)
}

// formats are tried in order.
var formats = slices.Concat([]format{}, batchFormats)

// Read reads a resource description. A document that is broken, or has no usable
// entry, is an error that names the cause. Lesser faults are the document's problems.
func Read(r io.Reader) (*glue.Document, error) {
	r = charset.NewReader(r)
	head, whole, err := readHead(r)
	if err != nil {
		return nil, err
	}
	if whole {
		text := charset.String(head)
		for _, f := range formats {
			if f.recognise(text) {
				return f.readUsable(text)
			}
		}
	}
	doc, err := ldif.Read(io.MultiReader(bytes.NewReader(head), r))
	if err != nil {
		return nil, err
	}
	if !doc.Usable() {
		return nil, fmt.Errorf("no usable entry: %s", whyUnusable(doc, bytes.TrimSpace(head)))
	}
	return doc, nil
}

func (f format) readUsable(text string) (*glue.Document, error) {
	doc, err := f.read(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	if !doc.Usable() {
		return nil, fmt.Errorf("no usable entry: the body is %s, but describes no resource", f.name)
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
	case strings.Contains(strings.ToLower(string(head)), "<html"):
		return "the body is an HTML page, not LDIF"
	case head[0] == '<':
		return "the body is XML, not LDIF"
	case head[0] == '{' || head[0] == '[':
		return "the body is JSON, not LDIF"
	}
	return fmt.Sprintf(`no line starts with "dn:", so the body is not LDIF (line %d: %s)`, problems[0].Line, problems[0].Message)
}
