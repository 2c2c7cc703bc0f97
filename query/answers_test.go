package query

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// answer is what HTCondor made of an expression.
type answer struct {
	Expr, My, Target string
	Type             string
	Value            json.RawMessage
}

func (a answer) value(t *testing.T) Value {
	t.Helper()
	switch a.Type {
	case "undefined":
		return Value{}
	case "error":
		return errorValue
	case "boolean":
		return BoolValue(decode[bool](t, a.Value))
	case "integer":
		return IntValue(decode[int64](t, a.Value))
	case "string":
		return StringValue(decode[string](t, a.Value))
	case "real":
		f, err := strconv.ParseFloat(string(bytes.Trim(a.Value, `"`)), 64)
		if err != nil {
			t.Fatal(err)
		}
		return RealValue(f)
	}
	var items []Value
	for _, item := range decode[[]answer](t, a.Value) {
		items = append(items, item.value(t))
	}
	return ListValue(items)
}

func decode[T any](t *testing.T, data []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return v
}

func TestAnswersFromHTCondor(t *testing.T) {
	const folder = "../../shared/samples/classad-answers"
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		t.Skip("the samples are not beside this checkout")
	}
	data, err := os.ReadFile(filepath.Join(folder, "answers.jsonl"))
	if err != nil || len(data) == 0 {
		t.Fatalf("no answers: %v", err)
	}
	for line := range bytes.Lines(data) {
		a := decode[answer](t, line)
		e, err := Parse(a.Expr)
		if (err != nil) != (a.Type == "parse-error") {
			t.Errorf("%s: want %s, but Parse returned the error %v", a.Expr, a.Type, err)
		} else if err == nil {
			newMatch(t, a.My, a.Target).check(t, e, a.value(t).String())
		}
	}
}
