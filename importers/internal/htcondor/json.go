package htcondor

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gluedex/gluedex/importers/internal/batch"
)

// readJSON reads lists of ads as -json prints them, or one ad after another as -jsonl does.
func (r *reader) readJSON(text string) error {
	j := batch.NewJSON(text)
	one := func() error {
		a := newAd(j.Line())
		if err := j.Object(func(name string) error { return jsonAttribute(j, a, name) }); err != nil {
			return err
		}
		return r.add(a)
	}
	for rest := j.Rest(); rest != ""; rest = j.Rest() {
		var err error
		if rest[0] == '[' {
			err = j.List(one)
		} else {
			err = one()
		}
		if err != nil {
			return j.Explain(err)
		}
	}
	return nil
}

func jsonAttribute(j *batch.JSON, a *ad, name string) error {
	key := strings.ToLower(name)
	if !wanted[key] {
		return j.Skip()
	}
	line := j.Line()
	var text json.RawMessage
	if err := j.Decode(&text); err != nil {
		return err
	}
	var value any
	if len(text) > 4*maxValueBytes || json.Unmarshal(text, &value) != nil {
		return fmt.Errorf("line %d: the value of %s is too large", line, name)
	}
	a.values[key] = fromJSON(value)
	return nil
}

// fromJSON puts names in lower case, and reads expressions, which are strings such as "/Expr(a + 1)/".
func fromJSON(value any) any {
	switch v := value.(type) {
	case string:
		if text, ok := strings.CutPrefix(v, "/Expr("); ok {
			value, _ = parseValue(strings.TrimSuffix(text, ")/")) // what cannot be read is no constant
		}
	case []any:
		for i := range v {
			v[i] = fromJSON(v[i])
		}
	case map[string]any:
		values := make(map[string]any, len(v))
		for name, inner := range v {
			values[strings.ToLower(name)] = fromJSON(inner)
		}
		return values
	}
	return value
}
