package tree

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// IsXML reports whether a text starts as XML does.
func IsXML(text string) bool {
	_, opener := start(text)
	return opener == '<'
}

// HasElement reports whether a text, which may be broken, is XML with one of these elements.
func HasElement(text string, names ...string) bool {
	return IsXML(text) && mentions(text, names, func(before, after string) bool {
		if prefixed, ok := strings.CutSuffix(before, ":"); ok {
			before = prefixed[:strings.LastIndexAny(prefixed, "<> \"'")+1]
		}
		return strings.HasSuffix(before, "<") && (after == "" || strings.ContainsAny(after[:1], "> \t\r\n/"))
	})
}

// XML reads one document, or several in a row, from text that is UTF-8 already.
// It knows only XML's five entities and refuses a document that declares more, so
// nothing is ever opened or expanded.
func XML(text string) (*Node, error) {
	offset, _ := start(text)
	p := xmlParser{open: []*Node{{}}, skipped: strings.Count(text[:offset], "\n")}
	p.in = xml.NewDecoder(strings.NewReader(text[offset:]))
	p.in.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		line := p.line()
		token, err := p.in.Token()
		if errors.Is(err, io.EOF) {
			return p.open[0], nil
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %s", p.line(), p.explain(err))
		}
		if err := p.take(token, line); err != nil {
			return nil, fmt.Errorf("line %d: %w", p.line(), err)
		}
	}
}

type xmlParser struct {
	builder
	in      *xml.Decoder
	skipped int     // lines before the document
	open    []*Node // the root, and the elements that have not ended
	text    []byte  // since the last tag
}

func (p *xmlParser) line() int {
	line, _ := p.in.InputPos()
	return p.skipped + line
}

func (p *xmlParser) take(token xml.Token, line int) error {
	current := p.open[len(p.open)-1]
	switch t := token.(type) {
	case xml.StartElement:
		return p.startElement(current, t, line)
	case xml.EndElement:
		text := string(bytes.TrimSpace(p.text))
		p.open, p.text = p.open[:len(p.open)-1], p.text[:0]
		return current.setText(text)
	case xml.CharData:
		if stray := bytes.Trim(t, " \t\r\n\uFEFF"); len(p.open) == 1 && len(stray) > 0 {
			return fmt.Errorf("%.60q stands outside the document", stray)
		}
		p.text = append(p.text, t...)
	case xml.Directive:
		if bytes.Contains(t, []byte("ENTITY")) {
			return errors.New("the document declares entities, which are never expanded; write their text in place")
		}
	}
	return nil
}

func (p *xmlParser) startElement(parent *Node, t xml.StartElement, line int) error {
	n, err := p.add(parent, t.Name.Local, line, len(p.open))
	if err != nil {
		return err
	}
	for _, a := range t.Attr {
		child, err := p.add(n, "@"+a.Name.Local, line, len(p.open))
		if err == nil {
			err = child.setText(a.Value)
		}
		if err != nil {
			return err
		}
	}
	p.open, p.text = append(p.open, n), p.text[:0]
	return nil
}

func (p *xmlParser) explain(err error) string {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch inner := p.open[len(p.open)-1]; {
	case !ok:
		return fmt.Sprintf("%.200s", err)
	case !strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return fmt.Sprintf("the XML is malformed: %.200s", syntax.Msg)
	case inner.Name == "":
		return "the document is cut short"
	default:
		return fmt.Sprintf("the document is cut short: it ends inside the <%s> of line %d", inner.Name, inner.Line)
	}
}
