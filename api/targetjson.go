package api

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/index"
	"github.com/gluedex/gluedex/internal/broker"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/query"
)

// Targets are appended to the reply by hand: through encoding/json, ten of them
// cost more than the query that found them.

// maxFields bounds the work for each target of a reply.
const maxFields = 200

// column is one key of a target's JSON.
type column struct {
	field *glue.Field
	// benchmarks, for a record about benchmarks, are the names wanted. nil means all.
	benchmarks []string
}

var allColumns = func() []column {
	var columns []column
	for _, f := range glue.Fields() {
		columns = append(columns, column{field: f})
	}
	return columns
}()

// columnsOf returns the columns for a request's fields, or all if it names none.
func columnsOf(grid broker.Grid, names []string) ([]column, error) {
	if len(names) == 0 {
		return allColumns, nil
	}
	if len(names) > maxFields {
		return nil, refusal.Malformed.Errorf("fields has more than %d names", maxFields)
	}
	columns := make([]column, 0, len(names))
	for _, name := range names {
		if isVerdict(name) {
			continue // each is there whenever there is one
		}
		f, err := broker.LookupField(grid, name)
		if err != nil {
			return nil, refusal.Malformed.Errorf("fields: %v", err)
		}
		var benchmarks []string
		if record, key, ok := strings.Cut(f.Name, "."); ok {
			if whole, known := glue.LookupField(record); known {
				f, benchmarks = whole, []string{key}
			}
		}
		switch i := slices.IndexFunc(columns, func(c column) bool { return c.field.Name == f.Name }); {
		case i < 0:
			columns = append(columns, column{f, benchmarks})
		case benchmarks == nil || columns[i].benchmarks == nil:
			columns[i].benchmarks = nil
		default:
			columns[i].benchmarks = append(columns[i].benchmarks, benchmarks...)
		}
	}
	return columns, nil
}

// isVerdict reports whether a name is of something that a match adds to a target, or of a part of it.
func isVerdict(name string) bool {
	name, _, _ = strings.Cut(name, ".")
	return strings.EqualFold(name, "rank") || strings.EqualFold(name, "ttd") || strings.EqualFold(name, "reputation")
}

// targetsReply is a [wire.Targets] that has not been encoded.
type targetsReply struct {
	revision uint64
	index.Result
	ranked  bool
	columns []column
	now     time.Time
	notes   *wire.TargetNotes
	// Each of these is nil, or has one for each hit.
	details     []broker.Details
	deliveries  []broker.Delivery
	reputations []float64
}

func (c *call) replyTargets(r *targetsReply) error {
	out := c.stream(http.StatusOK, jsonType)
	out.buf = strconv.AppendUint(append(out.buf, `{"revision":`...), r.revision, 10)
	out.buf = strconv.AppendInt(append(out.buf, `,"total":`...), int64(r.Total), 10)
	out.buf = append(out.buf, `,"targets":[`...)
	for i := 0; i < len(r.Hits) && out.next(); i++ {
		out.buf = r.appendTarget(appendComma(out.buf, i > 0), i)
	}
	out.buf = append(out.buf, ']')
	if r.notes != nil {
		out.buf = appendMembers(out.buf, r.notes)
	}
	out.buf = append(out.buf, "}\n"...)
	out.close()
	return nil
}

// preload reads the first targets of a reply in tight loops: their rows, their values, and then their
// texts. They lie all over the heap, and this way the processor waits for many at once, not for each in turn.
func (r *targetsReply) preload() {
	hits, texts, sum := r.Hits[:min(len(r.Hits), 16)], make([]string, 0, 64), 0
	for _, hit := range hits {
		sum += int(hit.Target.Key())
	}
	for _, hit := range hits {
		if hit.Target.HasDowntime() {
			sum++
		}
	}
	for _, c := range r.columns {
		for i := 0; c.field.Type != "record" && c.field.Name != "id" && i < len(hits) && len(texts) < cap(texts); i++ {
			texts = append(texts, c.field.Value(hits[i].Target, r.now).Text())
		}
	}
	for _, text := range texts {
		if text != "" {
			sum += int(text[0])
		}
	}
	runtime.KeepAlive(sum)
}

func (r *targetsReply) appendTarget(b []byte, place int) []byte {
	hit := &r.Hits[place]
	b = append(b, '{')
	for i := range r.columns {
		b = r.columns[i].append(b, hit.Target, r.now)
	}
	if r.ranked && hit.Ranked {
		b = appendNumber(appendKey(b, "rank"), hit.Rank)
	}
	if r.reputations != nil {
		b = appendNumber(appendKey(b, "reputation"), r.reputations[place])
	}
	if r.deliveries != nil {
		b = appendDelivery(b, &r.deliveries[place])
	}
	if r.details != nil && r.details[place] != nil {
		b = appendMembers(b, r.details[place])
	}
	return append(b, '}')
}

// append adds the column's key and value to an object, unless the value is unknown.
func (c *column) append(b []byte, t *glue.Target, now time.Time) []byte {
	switch name := c.field.Name; {
	case c.field.Type == "record":
		return c.appendBenchmarks(b, t)
	case name == "endpoints":
		return appendEndpoints(b, t.Endpoints())
	case name == "id": // which is computed, and so would be allocated
		var key [8]byte
		binary.BigEndian.PutUint64(key[:], t.Key())
		return append(hex.AppendEncode(append(appendKey(b, name), '"'), key[:]), '"')
	default:
		if v := c.field.Value(t, now); v.Kind() != query.Undefined {
			b = appendValue(appendKey(b, name), v)
		}
		return b
	}
}

func (c *column) appendBenchmarks(b []byte, t *glue.Target) []byte {
	before := len(b)
	b = append(appendKey(b, c.field.Name), '{')
	empty := len(b)
	for _, benchmark := range t.Benchmarks() {
		switch {
		case c.benchmarks != nil && !slices.Contains(c.benchmarks, benchmark.Name):
		case c.field.Name == "bench":
			b = appendNumber(appendKey(b, benchmark.Name), benchmark.Value)
		default:
			b = appendString(appendKey(b, benchmark.Name), benchmark.Origin)
		}
	}
	if len(b) == empty {
		return b[:before]
	}
	return append(b, '}')
}

func appendEndpoints(b []byte, endpoints []glue.Endpoint) []byte {
	if len(endpoints) == 0 {
		return b
	}
	b = append(appendKey(b, "endpoints"), '[')
	for i, e := range endpoints {
		b = appendString(append(appendComma(b, i > 0), `{"url":`...), e.URL)
		if e.Interface != "" {
			b = appendString(append(b, `,"interface":`...), e.Interface)
		}
		b = append(b, '}')
	}
	return append(b, ']')
}

func appendValue(b []byte, v query.Value) []byte {
	switch v.Kind() {
	case query.String:
		return appendString(b, v.Text())
	case query.Integer:
		return strconv.AppendInt(b, v.Int(), 10)
	case query.Real:
		return appendNumber(b, v.Float())
	case query.Boolean:
		return strconv.AppendBool(b, v.Bool())
	case query.List:
		b = append(b, '[')
		for i := range v.Len() {
			b = appendValue(appendComma(b, i > 0), v.Index(i))
		}
		return append(b, ']')
	}
	return append(b, "null"...)
}

// appendNumber writes a finite number as encoding/json does.
func appendNumber(b []byte, x float64) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(b, x, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, x, 'f', -1, 64)
}

func appendString(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' {
			quoted, _ := json.Marshal(s) // a string always encodes
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}

// appendKey starts a member of the object that b ends in.
func appendKey(b []byte, key string) []byte {
	return append(appendString(appendComma(b, b[len(b)-1] != '{'), key), ':')
}

func appendComma(b []byte, needed bool) []byte {
	if needed {
		return append(b, ',')
	}
	return b
}

// appendMembers adds a struct's members to the object that b ends in.
func appendMembers(b []byte, v any) []byte {
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil || object.Len() <= len("{}\n") {
		return b
	}
	return append(appendComma(b, b[len(b)-1] != '{'), object.Bytes()[1:object.Len()-len("}\n")]...)
}
