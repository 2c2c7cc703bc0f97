package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// IsJSON reports whether a text starts as a JSON object, or a list of them, does.
func IsJSON(text string) bool {
	_, opener := start(text)
	return opener == '{'
}

// HasKey reports whether a text, which may be broken, is JSON with one of these keys.
func HasKey(text string, names ...string) bool {
	return IsJSON(text) && mentions(text, names, func(before, after string) bool {
		after, quoted := strings.CutPrefix(after, `"`)
		return quoted && strings.HasSuffix(before, `"`) && strings.HasPrefix(strings.TrimLeft(after, " \t\r\n"), ":")
	})
}

// JSON reads one document, or several in a row, whose members become the root's.
// A member that is null is left out, and an empty list is one empty node.
func JSON(text string) (*Node, error) {
	offset, _ := start(text)
	p := jsonParser{text: text, start: offset, line: 1, in: json.NewDecoder(strings.NewReader(text[offset:]))}
	p.in.UseNumber()
	top := &Node{}
	for strings.TrimLeft(text[p.offset():], " \t\r\n") != "" {
		if err := p.value(top, "", 1, false); err != nil {
			return nil, p.explain(err)
		}
	}
	root := &Node{}
	for _, document := range top.Children {
		if document.Text != "" {
			return nil, fmt.Errorf("line %d: %.60q stands outside the document", document.Line, document.Text)
		}
		root.Children = append(root.Children, document.Children...)
	}
	return root, nil
}

type jsonParser struct {
	builder
	in            *json.Decoder
	text          string
	start         int
	line, counted int // the line at the offset counted
}

func (p *jsonParser) offset() int { return p.start + int(p.in.InputOffset()) }

func (p *jsonParser) lineAt(offset int) int {
	p.line += strings.Count(p.text[p.counted:offset], "\n")
	p.counted = offset
	return p.line
}

// value reads the next value as children of parent.
func (p *jsonParser) value(parent *Node, name string, depth int, listed bool) error {
	token, err := p.in.Token()
	if err != nil || token == nil {
		return err
	}
	if token == json.Delim('[') && p.in.More() {
		return p.items(parent, name, depth)
	}
	n, err := p.add(parent, name, p.lineAt(p.offset()), depth)
	if err != nil {
		return err
	}
	n.Listed = listed
	switch t := token.(type) {
	case string:
		return n.setText(t)
	case bool:
		n.Text = strconv.FormatBool(t)
	case json.Number:
		return n.setText(plainDecimal(t))
	case json.Delim:
		return p.members(n, depth)
	}
	return nil
}

func (p *jsonParser) items(parent *Node, name string, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	for p.in.More() {
		if err := p.value(parent, name, depth+1, true); err != nil {
			return err
		}
	}
	_, err := p.in.Token()
	return err
}

func (p *jsonParser) members(n *Node, depth int) error {
	for {
		token, err := p.in.Token()
		key, isKey := token.(string)
		if err != nil || !isKey {
			return err
		}
		if err := p.value(n, key, depth+1, false); err != nil {
			return err
		}
	}
}

func (p *jsonParser) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("line %d: the document is cut short", 1+strings.Count(strings.TrimRight(p.text, " \t\r\n"), "\n"))
	}
	offset := p.offset()
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("the JSON is malformed: %w", err)
	}
	column := offset - strings.LastIndexByte(p.text[:offset], '\n')
	return fmt.Errorf("line %d, column %d: %w", p.lineAt(offset), column, err)
}

// plainDecimal writes 1e3 as 1000, since GLUE's numbers have no exponent.
func plainDecimal(n json.Number) string {
	if strings.ContainsAny(string(n), "eE") {
		if f, err := n.Float64(); err == nil && math.Abs(f) < 1e21 && math.Abs(f) > 1e-9 {
			return strconv.FormatFloat(f, 'f', -1, 64)
		}
	}
	return string(n)
}
