package query

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// String returns v in ClassAd syntax.
func (v Value) String() string { return string(appendValue(nil, v)) }

func appendValue(out []byte, v Value) []byte {
	switch v.kind {
	case Undefined:
		return append(out, "undefined"...)
	case Boolean:
		return strconv.AppendBool(out, v.Bool())
	case Integer:
		return strconv.AppendInt(out, v.Int(), 10)
	case Real:
		return appendReal(out, v.Float())
	case String:
		return appendQuoted(out, v.Text(), '"', unicode.MaxRune)
	case List:
		out = append(out, '{')
		for i := range v.Len() {
			if i > 0 {
				out = append(out, ", "...)
			}
			out = appendValue(out, v.Index(i))
		}
		return append(out, '}')
	case Record:
		return appendRecord(out, v.record())
	}
	return append(out, "error"...)
}

func appendRecord(out []byte, r *record) []byte {
	if r == theTarget {
		return append(out, "TARGET"...)
	}
	if r.values == nil {
		return appendSequence(out, '[', r.attributes, "; ", ']')
	}
	out = append(out, '[')
	for i, name := range r.names() {
		if i > 0 {
			out = append(out, "; "...)
		}
		out = appendValue(append(appendName(out, name), " = "...), r.values[name])
	}
	return append(out, ']')
}

// appendReal prints the fewest digits that read back as the same real.
func appendReal(out []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(out, `real("NaN")`...)
	case math.IsInf(f, 1):
		return append(out, `real("INF")`...)
	case math.IsInf(f, -1):
		return append(out, `real("-INF")`...)
	case size != 0 && (size < 1e-6 || size >= 1e15):
		return strconv.AppendFloat(out, f, 'e', -1, 64)
	}
	start := len(out)
	out = strconv.AppendFloat(out, f, 'f', -1, 64)
	if bytes.IndexByte(out[start:], '.') < 0 {
		out = append(out, ".0"...)
	}
	return out
}

// appendQuoted escapes what is not printable, and every character above highest.
func appendQuoted(out []byte, text string, quote byte, highest rune) []byte {
	out = append(out, quote)
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch control := strings.IndexByte(escapedBytes, text[0]); {
		case text[0] == quote || r == '\\':
			out = append(out, '\\', text[0])
		case control >= 0:
			out = append(out, '\\', escapeLetters[control])
		case r <= highest && r != utf8.RuneError && unicode.IsPrint(r):
			out = append(out, text[:size]...)
		default:
			for i := range size {
				out = fmt.Appendf(out, `\%03o`, text[i])
			}
		}
		text = text[size:]
	}
	return append(out, quote)
}

// text converts v as string() does. Undefined and error pass through.
func (ev *evaluator) text(v Value) Value {
	if v.kind == String || v.isExceptional() {
		return v
	}
	return StringValue(string(ev.appendCondorText(nil, v)))
}

// appendCondorText prints v in HTCondor's layout. It is less readable than
// appendValue's, but expressions can see it through string() and strcat().
func (ev *evaluator) appendCondorText(out []byte, v Value) []byte {
	if !ev.spend(4*nodeCost+len(v.Text())*newByteCost) || !ev.descend() {
		return out
	}
	defer ev.ascend()
	switch f := v.Float(); {
	case v.kind == Real && f != 0 && !math.IsInf(f, 0) && !math.IsNaN(f):
		return strconv.AppendFloat(out, f, 'E', 15, 64)
	case v.kind == String:
		return appendQuoted(out, v.Text(), '"', unicode.MaxASCII)
	case v.kind == List:
		out = append(out, "{ "...)
		for i := 0; i < v.Len() && !ev.exhausted(); i++ {
			if i > 0 {
				out = append(out, ',')
			}
			out = ev.appendCondorText(out, v.Index(i))
		}
		return append(out, " }"...)
	case v.kind == Record:
		out = append(out, "[ "...)
		for i, name := range ev.names(v.record()) {
			if i > 0 {
				out = append(out, "; "...)
			}
			out = ev.appendCondorText(append(appendName(out, name), " = "...), ev.own(v.record(), name))
		}
		return append(out, " ]"...)
	}
	return appendValue(out, v)
}
