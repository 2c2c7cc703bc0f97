package broker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/internal/refusal"
	"github.com/gluedex/gluedex/internal/schema"
	"github.com/gluedex/gluedex/internal/suggest"
	"github.com/gluedex/gluedex/query"
)

// maxNames bounds the columns that one expression can have built.
const maxNames = 48

// compile readies an expression for the index, and returns nil for a blank one.
// Errors start with the name of the option that held it.
func compile(grid Grid, option, text string) (*query.Expr, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	e, err := query.Parse(text)
	if err == nil {
		e, err = bind(grid, text, e)
	}
	if err != nil {
		return nil, refusal.Malformed.Errorf("%s: %v", option, err)
	}
	return e, nil
}

// bind readies a tree that was parsed from text.
func bind(grid Grid, text string, e *query.Expr) (*query.Expr, error) {
	e, err := query.Bind(e, nil)
	if err != nil {
		return nil, err
	}
	c := checker{grid: grid, text: text, names: make([]string, 0, 8)}
	return c.check(e)
}

type checker struct {
	grid  Grid
	text  string   // that positions refer to
	names []string // that have been checked
}

// check refuses names that no target could have. It returns e, or a copy in
// which comparisons are with our spelling of a platform.
func (c *checker) check(e *query.Expr) (*query.Expr, error) {
	if e.Op == query.OpField {
		if reputation := asReputation(c.grid, e); reputation != nil {
			return reputation, nil
		}
		return e, c.checkName(e)
	}
	e, err := mapArgs(e, c.check)
	if err == nil && (e.Op == query.OpEq || e.Op == query.OpNe) {
		e = respell(e)
	}
	return e, err
}

// mapArgs returns e, or a copy of it if change replaces any of its operands.
func mapArgs(e *query.Expr, change func(*query.Expr) (*query.Expr, error)) (*query.Expr, error) {
	result := e
	for i, arg := range e.Args {
		changed, err := change(arg)
		if err != nil {
			return nil, err
		}
		if changed != arg {
			if result == e {
				result = withArgs(e, slices.Clone(e.Args)...)
			}
			result.Args[i] = changed
		}
	}
	return result, nil
}

func (c *checker) checkName(field *query.Expr) error {
	if slices.Contains(c.names, field.Name) {
		return nil
	}
	if c.names = append(c.names, field.Name); len(c.names) > maxNames {
		return fmt.Errorf("it names more than %d different fields", maxNames)
	}
	if name := field.Value.Text(); !isKnown(c.grid, name) {
		return fmt.Errorf("position %d: %w", field.Pos+1, unknownName(name, isQuoted(c.text, field)))
	}
	return nil
}

func isKnown(grid Grid, name string) bool {
	_, known := glue.LookupField(name)
	return known || grid.Publishes(name)
}

func isQuoted(text string, field *query.Expr) bool {
	return field.Pos >= 0 && field.Pos < len(text) && text[field.Pos] == '\''
}

// LookupField returns the field that a name stands for, or says what may have been meant.
func LookupField(grid Grid, name string) (*glue.Field, error) {
	if f, known := glue.LookupField(name); known || grid.Publishes(name) {
		return f, nil
	}
	return nil, unknownName(name, false)
}

func unknownName(name string, singleQuoted bool) error {
	if singleQuoted {
		return fmt.Errorf("single quotes make '%.100s' a name, which no target has; text needs double quotes, as in %.100q", name, name)
	}
	if strings.EqualFold(name, reputationName) {
		return errors.New("reputation is earned within a run, so it needs a match that names its run")
	}
	hint := likeliest(name)
	if hint == "" {
		hint = "; text needs double quotes"
	}
	return fmt.Errorf("%.100s is neither a field nor a GLUE attribute%s", name, hint)
}

func likeliest(name string) string { return suggest.DidYouMean(name, knownNames()) }

var knownNames = sync.OnceValue(func() []string {
	names := []string{"bench.hs06"}
	for _, f := range glue.Fields() {
		names = append(names, f.Name)
	}
	return append(names, schema.Names()...)
})

// respell rewrites a comparison of a field with text, where the text has a spelling of ours.
func respell(e *query.Expr) *query.Expr {
	field, text := e.Args[0], e.Args[1]
	if field.Op != query.OpField {
		field, text = text, field
	}
	if field.Op != query.OpField || text.Op != query.OpLiteral || text.Value.Kind() != query.String {
		return e
	}
	f, _ := glue.LookupField(field.Name)
	ours, spelling := f.Comparable(text.Value.Text())
	if ours == f && spelling == text.Value.Text() {
		return e
	}
	return withArgs(e, fieldExpr(ours.Name), &query.Expr{Op: query.OpLiteral, Value: query.StringValue(spelling)})
}

func withArgs(e *query.Expr, args ...*query.Expr) *query.Expr {
	changed := *e
	changed.Args = args
	return &changed
}
