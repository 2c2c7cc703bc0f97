// Package criteria readies the expressions that are evaluated outside the index:
// those of overrides, and those about storage and services.
package criteria

import (
	"fmt"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/query"
)

// maxNames is the limit that expressions about targets have.
const maxNames = 48

// Compile parses and binds an expression, and returns nil for a blank one. check
// is given each name as it was written. Errors start with the option that held the text.
func Compile(option, text string, check func(name string) error) (*query.Expr, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	e, err := query.Parse(text)
	if err == nil {
		e, err = query.Bind(e, nil)
	}
	if err == nil {
		err = prepare(e, map[string]bool{}, check)
	}
	if err != nil {
		return nil, refusal.Malformed.Errorf("%s: %v", option, err)
	}
	return e, nil
}

// prepare checks the names in a tree that nobody else holds, and gives its comparisons our spellings.
func prepare(e *query.Expr, seen map[string]bool, check func(string) error) error {
	if e.Op == query.OpField && !seen[e.Name] {
		if seen[e.Name] = true; len(seen) > maxNames {
			return fmt.Errorf("it names more than %d different fields", maxNames)
		}
		if err := check(e.Value.Text()); err != nil {
			return fmt.Errorf("position %d: %w", e.Pos+1, err)
		}
	}
	for _, arg := range e.Args {
		if err := prepare(arg, seen, check); err != nil {
			return err
		}
	}
	if e.Op == query.OpEq || e.Op == query.OpNe {
		respell(e.Args)
	}
	return nil
}

// respell lets platform == "amd64" find x86_64, as it does in a query.
func respell(operands []*query.Expr) {
	for i, name := range operands {
		if text := operands[1-i]; name.Op == query.OpField && text.Op == query.OpLiteral && text.Value.Kind() == query.String {
			written, _ := glue.LookupField(name.Name)
			f, spelling := written.Comparable(text.Value.Text())
			operands[i] = &query.Expr{Op: query.OpField, Name: strings.ToLower(f.Name), Value: name.Value}
			operands[1-i] = &query.Expr{Op: query.OpLiteral, Value: query.StringValue(spelling)}
		}
	}
}
